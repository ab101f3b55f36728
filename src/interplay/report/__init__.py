"""All that only the page needs: plain data to SVG and HTML."""

import lazy_loader

# A fit keeps a few counts for the page, and must not wait for the libraries that draw it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
