"""One reader a format. Each yields (source, target) as stored; `reading` tidies them."""
