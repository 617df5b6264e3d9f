"""bundwall templates"""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.v1.templates_pb2 import ListTemplatesRequest, RemoveTemplateRequest
from bundwall.v1.transfer_pb2 import Chunk

app = terminal.group(help="The site's look for reports, workbooks and briefings.", no_args_is_help=True)


@app.command("set")
def set_template(
    file: Annotated[Path, typer.Argument(help="A DOCX, DOTX, XLSX, XLTX, PPTX or POTX file.")],
    as_json: terminal.Json = False,
) -> None:
    """Make a file the template of its format. Its look is used, and not its content."""
    client = terminal.client()
    template = client.upload(client.templates.SetTemplate, Chunk(), file)
    if as_json:
        terminal.print_json(template)
    else:
        terminal.say(f"New {template.format.upper()} deliverables take the look of {template.name}.")


@app.command("list")
def list_templates(as_json: terminal.Json = False) -> None:
    """List the templates in use."""
    rpc = terminal.client().templates.ListTemplates
    templates = list(terminal.all_pages(rpc, ListTemplatesRequest(), "templates"))
    if as_json:
        terminal.print_json({"templates": templates})
    elif not templates:
        terminal.say("The built-in look is used. Set your own with `bundwall templates set FILE`.")
    else:
        rows = ([each.format, each.name, each.set_by, each.time[:10]] for each in templates)
        terminal.table(["Format", "File", "Set by", "On"], rows)


@app.command()
def remove(
    file_format: Annotated[str, typer.Argument(metavar="FORMAT", help="docx, xlsx or pptx.")],
    as_json: terminal.Json = False,
) -> None:
    """Go back to the built-in look."""
    template = terminal.client().templates.RemoveTemplate(RemoveTemplateRequest(format=file_format))
    if as_json:
        terminal.print_json(template)
    else:
        terminal.say(f"Removed {template.name}.")
