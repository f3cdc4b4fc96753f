"""Runs attempts for the controller: the program in every task Pod and local task process."""
