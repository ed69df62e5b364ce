"""The llama.cpp engine. Its modules are imported only inside a child process."""
