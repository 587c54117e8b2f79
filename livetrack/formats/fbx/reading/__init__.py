"""Reading FBX into glTF. `process` is the way in; the other modules run in its subprocess, and only they use ufbx."""
