"""Usage: embed.py OUTPUT.c PAGE.html STYLE.css SCRIPT.js...

Joins the console's files into one page, and writes it and its Content-Security-Policy as C.
"""
import base64
import hashlib
import sys
from pathlib import Path


def hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def c_array(name: str, text: str) -> str:
    literal = "".join(f"\\{byte:03o}" for byte in text.encode())
    return f'const char {name}[] = "{literal}";\n'


def main(output: str, *inputs: str) -> None:
    page, style, *scripts = (Path(path).read_text(encoding="utf-8") for path in inputs)
    script = "\n".join(scripts)
    page = page.replace("<style></style>", f"<style>{style}</style>")
    page = page.replace('type="module"></script>', f'type="module">{script}</script>')
    policy = "; ".join([
        "default-src 'none'", f"script-src {hash_source(script)}", f"style-src {hash_source(style)}",
        "connect-src 'self'", "img-src data:", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'",
        "require-trusted-types-for 'script'", "trusted-types 'none'",  # So no text can ever be parsed as markup.
    ])
    Path(output).write_text(c_array("console_page", page) + c_array("console_policy", policy))


if __name__ == "__main__":
    main(*sys.argv[1:])
