"""The marking page: one question at a time across the class."""
