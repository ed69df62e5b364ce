"""The Models page and the model picker."""
