"""What the page's tests do again and again."""

from scripted import ScriptedModel, call

PHONE = {"width": 360, "height": 740}


def send(page, box, text):
    page.fill(box, text)
    page.press(box, "Enter")


def verify(page, text):
    page.fill("#answer", text)
    page.click("#verify .primary")


def come_back(page):
    """The reader returns from another window, and so the page looks for changed files."""
    page.evaluate("dispatchEvent(new Event('focus'))")


def saying(answer, query="prune roses"):
    """A script's step that searches once, and then answers."""
    return lambda heard: (
        call("knowledge_search", query=query)
        if not any(message.role == "tool" for message in heard.messages[-3:])
        else answer
    )


def model_saying(answer, query="prune roses"):
    return ScriptedModel(saying(answer, query))
