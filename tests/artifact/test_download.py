from bundwall.records import sha256
from tests.calculation.reports import SAMPLE


def test_a_file_changed_on_disk_is_not_handed_out(appliance, tmp_path):
    draft, again = tmp_path / "draft", tmp_path / "again"
    task = appliance.json("inspect", SAMPLE / "reports/r07.csv", "--out", draft, "--no-summary")["task"]
    note = (draft / "note.docx").read_bytes()
    stored = appliance.home.service_state("artifact") / "files" / sha256(note)

    stored.write_bytes(note + b"\0")
    assert "changed or removed" in appliance.refusal("tasks", "show", task, "--out", again)
    assert not (again / "note.docx").exists()

    stored.write_bytes(note)
    appliance.run("tasks", "show", task, "--out", again)
    assert (again / "note.docx").read_bytes() == note
