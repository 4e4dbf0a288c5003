"""Who may open a shared app, and what each may do."""
