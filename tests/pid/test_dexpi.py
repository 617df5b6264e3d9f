import pytest

from bundwall.errors import InvalidInput
from bundwall.sample.drawings import sheets
from bundwall.settings import Settings
from bundwall_services.intake.pid.reading import read_sheets
from bundwall_services.intake.source import Source

# No geometry, as a process simulator exports it.
BARE = """<?xml version="1.0" encoding="{encoding}"?>
<PlantModel{namespace}>
  <Drawing Name="20-PD-002" Revision="C"/>
  <Equipment ID="drum" ComponentClass="Tank" TagName="Ü-201"><Nozzle ID="outlet"/></Equipment>
  <Equipment ID="pump" ComponentClass="CentrifugalPump" TagName="P-201"/>
  <PipingNetworkSystem TagName="6-P-2001">
    <PipingNetworkSegment>
      <PipingComponent ID="gate" ComponentClass="GateValve" TagName="HV-1"/>
      <Connection FromID="outlet" ToID="{end}"/>
    </PipingNetworkSegment>
  </PipingNetworkSystem>
</PlantModel>"""
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


def read(content):
    return read_sheets(Source("plant.xml", content, Settings())).sheets[0]


def bare(encoding="utf-8", namespace="", end="pump"):
    return BARE.format(encoding=encoding, namespace=namespace, end=end).encode(encoding)


@pytest.mark.parametrize("form", [{}, {"encoding": "utf-16", "namespace": ' xmlns="urn:proteus"'}])
def test_items_and_flow_are_as_the_file_states_them(form):
    sheet = read(bare(**form))
    assert {node.id: (node.kind, node.tag) for node in sheet.nodes} == {
        "drum": ("vessel", "Ü-201"),
        "outlet": ("other", ""),
        "pump": ("pump", "P-201"),
        "gate": ("valve", "HV-1"),
    }
    assert {(edge.source, edge.target, edge.line_number) for edge in sheet.edges if edge.directed} == {
        ("drum", "outlet", ""),
        ("outlet", "gate", "6-P-2001"),
        ("gate", "pump", "6-P-2001"),
    }
    assert (sheet.title_block.number, sheet.title_block.revision) == ("20-PD-002", "C")
    assert "does not place 4 of its items" in sheet.warnings[0]


def test_a_line_to_a_missing_item_is_an_open_end_with_a_doubt():
    (end,) = [node for node in read(bare(end="gone")).nodes if node.doubt]
    assert end.shape == "open_end"


def test_a_drawn_sheet_keeps_its_places_signals_and_connectors():
    sheet = read(sheets()["TBR-PID-4100_rev1_surge_drum.xml"])
    boxes = {node.tag: node.box for node in sheet.nodes}
    assert boxes["GV-4101"][2] < boxes["LCV-4109"][0] < boxes["D-4108"][0]
    assert boxes["PSV-4108"][3] < boxes["D-4108"][1]
    tags = {node.id: node.tag for node in sheet.nodes}
    signals = {(tags[edge.source], tags[edge.target]) for edge in sheet.edges if edge.kind == "signal"}
    assert signals == {("LT-4109", "LIC-4109"), ("LIC-4109", "LCV-4109")}
    assert "TBR-PID-4400" in {node.leads_to for node in sheet.nodes}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (bare()[:-40], "not well-formed XML at line"),
        (f'<!DOCTYPE PlantModel [<!ENTITY e0 "ha">{LAUGHS}]><PlantModel a="&e9;"/>'.encode(), "DOCTYPE"),
        (b'<!DOCTYPE PlantModel [<!ENTITY x SYSTEM "other.xml">]><PlantModel>&x;</PlantModel>', "DOCTYPE"),
        (b"<PlantModel>" + b"<a>" * 5000 + b"</a>" * 5000 + b"</PlantModel>", "not well-formed XML"),
        (b"<PlantModel><Drawing/></PlantModel>", "without equipment, piping or instruments"),
    ],
    ids=["cut", "entity bomb", "outside entity", "deep", "empty"],
)
def test_bad_xml_is_refused_with_its_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(content)
