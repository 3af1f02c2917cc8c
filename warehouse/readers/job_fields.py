"""What warehouse management systems call the columns of a job's line."""

from warehouse.readers.columns import DATE, Field


def _optional(name: str, spellings: str, resembles: str = "") -> Field:
    return Field(name, spellings, required=False, resembles=resembles)


def _detail(name: str, spellings: str) -> Field:
    return Field(name, spellings, required=False, worth_asking=False)


def _numbered(stems: str) -> str:
    return " ".join(f"{stem}{ending}" for stem in stems.split() for ending in ("", "id", "no", "number", "nr"))


def _counted(stems: str) -> str:
    return " ".join(f"{stem}{unit}" for stem in stems.split() for unit in ("", "units", "pcs", "pieces", "ea"))


# A wave may hold many jobs, and a reference may be a product's, so those come last.
JOB = Field(
    "job",
    f"{_numbered('job')} warehouseorder warehouseworkid workid {_numbered('picklist')} pickingid transfer "
    f"{_numbered('order')} warehousetask {_numbered('task wave')} reference",
    resembles=r"\b(delivery|shipment|tour|trip)( (id|no|nr|number))?$",
)
LOCATION = _optional(
    "location",
    "sourcestoragebin sourcebin wmslocationid warehouselocationid locationid locationcode storagebin storagelocation "
    "bin bincode binid binlocation picklocation slot sourcelocation fromlocation frombin from locations",
    r"\b(bins?|locations?|loc|slot|lagerplatz)\b",
)
TIME = _optional(
    "time",
    "whsetaskconfutcdatetime workclosedutcdatetime warehouseworkcloseddatetime confirmedat confirmationtime "
    "confirmationdatetime confirmedtime timeconfirmed confirmed pickedat picktime completedat completiontime completed "
    "closedat finishedat timestamp datetime datedone end endtime enddatetime",
    r"^(?!.*(due|creat|crtn|plan|sched|releas|assign|start|begin|deliver|ship|cut|expir))"
    r".*(time|date|zeit|datum|when|\b(closed|finished|completed|confirmed|picked|done) (at|on)\b)",
)
ORDER = _detail(
    "order",
    f"{_numbered('order salesorder customerorder')} ordernum sourceordernumber salesid ewmdelivery "
    f"{_numbered('outbounddelivery delivery')} sourcedocument auftrag auftragsnummer",
)
FIELDS = (
    JOB,
    LOCATION,
    _optional(
        "destination",
        "destinationstoragebin destinationbin locationdestid destinationlocation tolocation tobin to",
        r"\b(destination|dest)\b",
    ),
    _optional(
        "worker",
        "confirmedbyuser confirmedby processingwarehousemobiledeviceuserid workerid userid workuserid wmsuser picker "
        "pickerid pickedby scannedby user username operator operatorid employee employeeid responsible "
        "pickingiduserid doneby",
        r"^(?!.*(creat|chang|modif)).*\b(worker|picker|operator|user|employee)\b",
    ),
    TIME,
    # When work on the line began. A time of assignment or release can lie hours before that.
    _optional(
        "start",
        "workinprocessutcdatetime warehouseworkprocessingstartdatetime starttime startdatetime starttimestamp "
        "startedat started timestarted pickstart pickstarttime jobstart jobstarttime warehouseorderstartdatetime",
        r"^(?!.*(plan|sched|latest|earliest|shift)).*\b(start|started|begin)\b",
    ),
    _optional(
        "created",
        "whsetaskcrtnutcdatetime createdat createdtime creationtime createddatetime creationdatetime createdate "
        "createddate creationdate createdon releasedat releasetime released",
    ),
    DATE,
    _optional(
        "type",
        "jobtype worktranstype warehouseworkordertype workordertype warehouseworktype worktype warehouseprocesstype "
        "operationtype pickingtypeid",
    ),
    _optional(
        "quantity",
        f"{_counted('quantity qty')} qtydone qtywork workquantity actualquantityinbaseunit quantitydone "
        f"{_counted('actualquantity pickedquantity quantitypicked pickedqty qtypicked')} units",
        r"\b(quantity|qty|menge)\b",
    ),
    _optional(
        "target",
        f"targetquantityinbaseunit productuomqty demand {_counted('targetquantity quantitytopick qtytopick')}",
    ),
    _optional("line", "lineid warehousetask worklinenumber linenumber linenum lineno"),
    _optional("part", "warehousetaskitem taskitem"),
    _optional(
        "state",
        "warehousetaskstatus warehouseworkstatus workstatus linestatus taskstatus pickstatus status",
        r"\b(status|state|cancell?ed)\b",
    ),
    _detail(
        "sku",
        f"{_numbered('sku product')} skucode productcode productname itemid itemno itemnumber itemcode "
        f"{_numbered('article material')} stockcode partnumber partno artikel artikelnummer item",
    ),
    ORDER,
    _detail(
        "client",
        f"{_numbered('client')} clientcode clientname entitledtodisposeparty stockowner {_numbered('owner customer')} "
        "customercode customername customeraccount mandant kunde",
    ),
    _detail(
        "weight",
        " ".join(
            f"{stem}{unit}"
            for stem in ("weight", "lineweight", "totalweight", "grossweight", "netweight", "gewicht")
            for unit in ("", "kg", "inkg", "lb", "lbs", "inlbs", "oz", "grams")
        ),
    ),
    _detail("weight_unit", "weightunit weightuom unitofweight gewichtseinheit"),
    _detail(
        "due",
        "dueat dueby duedatetime duetime cutoff cutofftime shipby deadline whsetaskplannedclosingdatetime "
        "plannedclosingtime duedate shipbydate datedeadline",
    ),
)
