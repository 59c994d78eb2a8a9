"""Outside estimates, as readings that revise the drawn votes."""
