"""A template for each kind of file."""

from django.http import Http404, HttpResponseBase

from warehouse.web.tables import download

EXAMPLES = {
    "traces": (
        "tag,time,x,y,z,floor",
        "T101,2026-03-02T06:00:00.000,12.50,4.02,,",
        "T101,2026-03-02T06:00:00.500,13.08,3.97,,",
    ),
    "roster": (
        "worker,name,team,tag,start,end,break_start,break_end",
        "W1,A. Example,Picking,T101,2026-03-02 06:00,2026-03-02 14:00,10:00,10:30",
    ),
    "assignments": ("worker,tag,start,end,own", "W1,T101,2026-03-02 06:00,,no"),
    "workers": (
        "worker,name,team,role,employer,badge,wms_user,start,end",
        "W1,A. Example,Picking,Picker,,B7001,aexample,,",
    ),
    "anchors": ("anchor,x,y,z,floor", "A1,0,0,6,", "A2,40,0,6,", "A3,40,25,6,", "A4,0,25,6,"),
    "zones": ("zone,kind,x1,y1,x2,y2,floor", "Packing,area,2,11,13,24,", "Chargers,charger,1,1,5,4,"),
    "aisles": ("x1,y1,x2,y2,floor", "0,4,40,4,", "20,4,20,25,"),
    "locations": ("location,x,y,floor,class,locked", "A-01,19,10,,shelf,no", "PACK-1,2,4,,,yes"),
    "jobs": (
        "job,worker,type,location,quantity,start,time,sku,order,client,weight,due",
        "J1,W1,Pick,A-01,2,2026-03-02 06:05:00,2026-03-02 06:06:10,S-100,O-1,Acme,1.5,",
        "J2,,Pick,A-01,1,,,S-100,O-2,Acme,0.75,2026-03-02 14:00",
    ),
    "labelled-paths": (
        "walk,time,x,y,length,status",
        "Walk 1,0.0,12.50,4.02,1.2,long_range",
        "Walk 1,0.5,13.08,3.97,,long_range",
        "Walk 1,1.0,13.70,4.01,,long_range",
    ),
    "recordings": ("time,ax,ay,az", "0.00,0.12,0.31,9.74", "0.02,0.15,0.28,9.91"),
}


def example_file(kind: str) -> HttpResponseBase:
    if kind not in EXAMPLES:
        raise Http404
    header, *rows = (line.split(",") for line in EXAMPLES[kind])
    return download(f"{kind}-template", "csv", "", header, rows)
