"""What an outsider needs to check the ledger's word, with no appliance running."""
