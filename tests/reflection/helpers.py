from pathlib import Path

from reflexion.models import open_model


def python(code):
    return f"Here it is:\n\n```python\n{code}\n```"


def sql(query):
    return f"```sql\n{query}\n```"


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def verdicts(*met):
    return {
        f"criterion_{n}": {"reason": f"Reason {n}.", "met": one} for n, one in enumerate(met, 1)
    }


def small(chat):
    model = open_model(chat)
    model.small = True
    return model
