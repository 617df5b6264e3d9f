"""Every public RPC, the service that answers it and the permission that it needs. Anything else is refused.

Where access depends on the resource, the route asks only for an account, and the owning service asks again.
"""

from typing import NamedTuple


class Route(NamedTuple):
    service: str
    action: str


ANYONE = "(no credential)"


ROUTES = {
    "Appliance/GetStatus": Route("gateway", "appliance.use"),
    "Credentials/IssueCredential": Route("gateway", "account.manage"),
    "Credentials/RevokeCredential": Route("gateway", "account.manage"),
    "Credentials/Unlock": Route("gateway", "account.manage"),
    "Credentials/EndSessions": Route("gateway", "account.manage"),
    "Credentials/GetSignInState": Route("gateway", "appliance.use"),
    "ApiKeys/IssueApiKey": Route("gateway", "appliance.use"),
    "ApiKeys/ListApiKeys": Route("gateway", "appliance.use"),
    "ApiKeys/RevokeApiKey": Route("gateway", "appliance.use"),
    "Sessions/SignIn": Route("gateway", ANYONE),
    "Sessions/RedeemLink": Route("gateway", ANYONE),
    "Sessions/CreateLink": Route("gateway", "appliance.use"),
    "Sessions/SignOut": Route("gateway", "appliance.use"),
    "Sessions/SetPassword": Route("gateway", "appliance.use"),
    "Directory/GetDirectory": Route("gateway", "account.manage"),
    "Directory/SetDirectory": Route("gateway", "account.manage"),
    "Groups/CreateGroup": Route("policy", "account.manage"),
    "Groups/UpdateGroup": Route("policy", "account.manage"),
    "Groups/GetGroup": Route("policy", "account.manage"),
    "Groups/ListGroups": Route("policy", "account.manage"),
    "Groups/DeleteGroup": Route("policy", "account.manage"),
    "Policies/ListPolicies": Route("policy", "account.manage"),
    "Policies/AddPolicy": Route("policy", "account.manage"),
    "Policies/SwitchPolicy": Route("policy", "account.manage"),
    "Policies/RemovePolicy": Route("policy", "account.manage"),
    "Policies/TryPolicy": Route("policy", "account.manage"),
    "Users/ListCollections": Route("policy", "appliance.use"),
    "Users/CreateUser": Route("policy", "account.manage"),
    "Users/UpdateUser": Route("gateway", "account.manage"),
    "Users/ListUsers": Route("policy", "account.manage"),
    "Users/GetUser": Route("policy", "appliance.use"),
    "Clients/IssueClient": Route("gateway", "account.manage"),
    "Clients/EnrolClient": Route("gateway", "account.manage"),
    "Clients/ListClients": Route("gateway", "account.manage"),
    "Clients/RevokeClient": Route("gateway", "account.manage"),
    "Clients/GetListener": Route("gateway", "appliance.use"),
    "Clients/SetSiteTrust": Route("gateway", "account.manage"),
    "Inspections/StartInspection": Route("workflow", "task.start"),
    "Inspections/ReviewInspection": Route("workflow", "task.start"),
    "Sandbox/RunPython": Route("workflow", "task.start"),
    "Tasks/GetTask": Route("workflow", "appliance.use"),
    "Tasks/ListTasks": Route("workflow", "appliance.use"),
    "Tasks/WatchTask": Route("workflow", "appliance.use"),
    "Tasks/CancelTask": Route("workflow", "appliance.use"),
    "Tasks/DownloadFile": Route("workflow", "appliance.use"),
    "Tasks/GetSigning": Route("workflow", "appliance.use"),
    "Tasks/ApproveTask": Route("workflow", "appliance.use"),
    "Tasks/RejectTask": Route("workflow", "appliance.use"),
    "Templates/SetTemplate": Route("artifact", "template.manage"),
    "Templates/ListTemplates": Route("artifact", "appliance.use"),
    "Templates/RemoveTemplate": Route("artifact", "template.manage"),
    "Workings/GetWorkings": Route("workflow", "appliance.use"),
    "ReportPages/GetReportPage": Route("workflow", "appliance.use"),
    "ReportPages/DrawReportPage": Route("workflow", "appliance.use"),
    "DocumentPages/GetDocumentPage": Route("retrieval", "appliance.use"),
    "DocumentPages/DrawDocumentPage": Route("retrieval", "appliance.use"),
    "Equipment/ListEquipment": Route("workflow", "appliance.use"),
    "Permissions/GetPermissions": Route("policy", "appliance.use"),
    "Media/ReadRecording": Route("inference", "model.use"),
    "Media/ReadPicture": Route("inference", "model.use"),
    "Models/ListModels": Route("inference", "appliance.use"),
    "Models/UseModel": Route("inference", "model.manage"),
    "Sovereignty/GetWall": Route("sovereignty", "appliance.use"),
    "Sovereignty/RunDrill": Route("sovereignty", "sovereignty.manage"),
    "Sovereignty/AcknowledgeIncidents": Route("sovereignty", "sovereignty.manage"),
    "Audit/GetKey": Route("ledger", "appliance.use"),
    "Audit/ListEntries": Route("gateway", "audit.read"),
    "Audit/ExportEntries": Route("gateway", "audit.read"),
    "Audit/GetCheckpoint": Route("ledger", "audit.read"),
    "Audit/VerifyLedger": Route("ledger", "audit.read"),
    "Documents/AddDocument": Route("retrieval", "document.add"),
    "Documents/ListDocuments": Route("retrieval", "appliance.use"),
    "Documents/GetDocument": Route("retrieval", "appliance.use"),
    "Documents/RemoveDocument": Route("retrieval", "appliance.use"),
    "Documents/ReinstateDocument": Route("retrieval", "document.add"),
    "Documents/ReadFile": Route("retrieval", "appliance.use"),
    "Rules/DraftRules": Route("workflow", "rules.draft"),
    "Rules/ConfirmRules": Route("workflow", "rules.confirm"),
    "Rules/GetRules": Route("workflow", "appliance.use"),
}
PUBLIC_SERVICES = sorted({name.partition("/")[0] for name in ROUTES})
