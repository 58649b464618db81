"""The bridge to the C++ library. It takes checked arguments and knows nothing of gradients."""

# In a checkout, this folder shadows the installed one, which holds the compiled module.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
