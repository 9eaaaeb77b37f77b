"""Links and workspaces: what each holds, where it is kept, and who may open it."""
