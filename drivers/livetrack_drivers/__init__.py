"""The built-in sources. livetrack finds them through entry points and never imports them."""
