@id("any-account")
permit (principal, action == Action::"appliance.use", resource);

// An operator may hold only the role that reads. A guide shows nothing that its user could not read anyway.
@id("anyone-may-be-guided")
permit (principal, action == Action::"guide.start", resource);

// Code writes the query, and it reads only tables that the user may read.
@id("anyone-may-ask-about-data")
permit (principal, action == Action::"data.ask", resource);

@id("engineers-prepare-work")
permit (
    principal,
    action in [
        Action::"task.start", Action::"document.add", Action::"rules.draft", Action::"rules.confirm",
        Action::"model.use"
    ],
    resource
) when { principal.roles.contains("engineer") };

@id("administrators-run-the-appliance")
permit (
    principal,
    action in [Action::"account.manage", Action::"model.manage", Action::"sovereignty.manage", Action::"audit.read"],
    resource
) when { principal.roles.contains("administrator") };

@id("administrators-set-templates")
permit (principal, action == Action::"template.manage", resource)
when { principal.roles.contains("administrator") };

@id("administrators-rotate-the-key")
permit (principal, action == Action::"key.rotate", resource)
when { principal.roles.contains("administrator") };

@id("administrators-back-up-and-erase")
permit (principal, action in [Action::"backup.make", Action::"retention.manage"], resource)
when { principal.roles.contains("administrator") };

@id("auditors-read-the-ledger")
permit (principal, action == Action::"audit.read", resource)
when { principal.roles.contains("auditor") };

@id("members-read-a-collection")
permit (principal, action == Action::"read", resource)
when { principal.collections.contains(resource.collection) };

@id("engineers-change-what-their-collections-hold")
permit (principal, action == Action::"change", resource)
when { principal.roles.contains("engineer") && principal.collections.contains(resource.collection) };

@id("owners-keep-what-they-did-not-share")
permit (principal, action in [Action::"read", Action::"change"], resource)
when { resource.owner == principal && resource.collection == "" };

@id("signers-and-overseers-read-unshared-tasks")
permit (principal, action == Action::"read", resource)
when {
    resource.kind == "tasks" && resource.collection == "" &&
    (!principal.posts.isEmpty() || principal.roles.containsAny(["auditor", "administrator"]))
};

@id("post-holders-decide")
permit (principal, action == Action::"task.approve", resource)
when { !principal.posts.isEmpty() };

@id("the-required-post-signs") @fixed
permit (principal, action == Action::"sign", resource)
when { principal.posts.contains(context.post) };

// A forbid beats every permit, so no policy of the site's can widen these two.
@id("no-other-post-signs") @fixed
forbid (principal, action == Action::"sign", resource)
unless { principal.posts.contains(context.post) };

@id("a-preparer-never-signs") @fixed
forbid (principal, action == Action::"sign", resource)
when { context.preparers.contains(principal) };

// Where a site forbids this, the work goes to the holder of an approving post instead.
@id("requesters-confirm-their-own")
permit (principal, action == Action::"confirm", resource)
when { resource.owner == principal };

@id("only-code-and-handovers-are-self-confirmed") @fixed
forbid (principal, action == Action::"confirm", resource)
unless { resource.owner == principal && ["code", "handover"].contains(context.kind) };

@id("only-office-files-need-approval")
permit (principal, action == Action::"release", resource)
unless { context.formats.containsAny(["docx", "xlsx", "pptx"]) };

@id("notes-code-and-handovers-are-always-signed") @fixed
forbid (principal, action == Action::"release", resource)
when { ["inspection", "code", "handover"].contains(context.kind) };
