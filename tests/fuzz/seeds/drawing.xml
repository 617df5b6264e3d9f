<PlantModel>
<Drawing Name="D-1" Title="Feed"><Extent><Min X="0" Y="0"/><Max X="400" Y="30"/></Extent></Drawing>
<ShapeCatalogue><Equipment ComponentName="Round"><Circle Radius="4"><Presentation R="0" G="0.5" B="1" LineWeight="0.3"/>
<Position><Location X="0" Y="0"/></Position></Circle></Equipment></ShapeCatalogue>
<Equipment ID="P1" TagName="P-101" ComponentClass="CentrifugalPump" ComponentName="Round">
<Position><Location X="20" Y="10"/><Reference X="1" Y="0"/></Position><Scale X="1" Y="1"/>
<Text String="P-101" Height="3" TextAngle="0"><Position><Location X="20" Y="20"/></Position></Text>
<Nozzle ID="N1" ComponentClass="Nozzle"/></Equipment>
<PipingNetworkSystem ID="L1" TagName="6-P-1"><PipingNetworkSegment ID="S1">
<CenterLine><Coordinate X="24" Y="10"/><Coordinate X="60" Y="10"/></CenterLine>
<PipingComponent ID="V1" ComponentClass="GateValve"><Position><Location X="60" Y="10"/></Position></PipingComponent>
<Connection FromID="N1" ToID="V1"/></PipingNetworkSegment></PipingNetworkSystem>
</PlantModel>
