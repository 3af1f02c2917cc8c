"""Two workers' few minutes of picking for two clients, around the turn of an hour."""

HEADER = "job,worker,location,start,time,client,weight"
JOBS = f"""{HEADER}
J1,A,L1,2026-03-02 07:58:00,2026-03-02 07:58:30,Acme,2.5
J1,A,L2,2026-03-02 07:58:00,2026-03-02 07:59:00,"Brandt, ""Söhne\"\"",10
J2,A,L3,2026-03-02 08:00:00,2026-03-02 08:01:00,ACME,
J3,B,L1,2026-03-02 07:58:00,2026-03-02 07:59:00,,4"""


def pick_for_clients(depot, jobs=JOBS):
    """Each walks 60 m a minute from 07:58 to 08:02. Returns the upload of the jobs."""
    depot.roster(*(f"{who},2026-03-02 07:58,2026-03-02 08:02,T{who},Name {who},Team {who}" for who in "AB"))
    depot.traces(*(depot.walk(f"T{who}", "2026-03-02 07:58", minutes=4) for who in "AB"))
    upload = jobs and depot.add("jobs", jobs)
    assert depot.analyse().errors == []
    return upload
