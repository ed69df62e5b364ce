"""Reads chats from our own exports and from other apps."""
