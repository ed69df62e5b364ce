"""Writes chats to files that outlive the app."""
