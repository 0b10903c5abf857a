"""What is wrong with which rows. Each detector looks for one kind of fault."""
