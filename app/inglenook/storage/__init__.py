"""What the user keeps: chats and preferences."""
