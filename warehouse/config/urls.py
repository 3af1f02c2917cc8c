from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_required
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView
from rest_framework.routers import SimpleRouter

from analytics.trained import api as trained_api
from analytics.trained import pages as trained
from analytics.workload import api as workload_api
from analytics.workload import pages as workload
from warehouse.accounts import pages as accounts
from warehouse.floors import api as floors_api
from warehouse.floors import pages as floors
from warehouse.labels import api as labels_api
from warehouse.labels import pages as labels
from warehouse.runs import api as runs_api
from warehouse.runs import pages as runs
from warehouse.sites import api as sites_api
from warehouse.sites import pages as sites
from warehouse.traces import api as traces_api
from warehouse.uploads import api as uploads_api
from warehouse.uploads import pages as uploads
from warehouse.web.errors import NoSuchAddress
from warehouse.web.site_pages import for_admins, for_members
from warehouse.workforce import api as workforce_api
from warehouse.workforce import pages as workforce

site_pages = [
    for_members("", workload.overview),
    for_members("timelines/", workload.timelines),
    for_members("workers/<int:pk>/", workload.worker),
    for_members("shifts/<int:pk>/path/", workload.shift_path),
    for_members("floors/<int:pk>/plan", floors.floor_plan),
    for_members("runs/finished/", runs.reload_when_finished),
    for_members("tags/uncounted/", workforce.uncounted_notice),
    for_admins("uploads/", uploads.uploads),
    for_admins("uploads/<int:pk>/", uploads.upload),
    for_admins("uploads/<int:pk>/undo/", uploads.undo_upload),
    for_admins("runs/", runs.runs),
    for_admins("runs/analyse/", runs.analyse_now),
    for_admins("runs/<int:pk>/retry/", runs.retry_run),
    for_admins("people/", workforce.people),
    for_admins("people/<int:pk>/", workforce.person),
    for_admins("people/<int:pk>/delete/", workforce.delete_person),
    for_admins("tags/", workforce.tags),
    for_admins("assignments/<int:pk>/delete/", workforce.delete_assignment),
    for_admins("patterns/", workforce.patterns),
    for_admins("patterns/<int:pk>/delete/", workforce.delete_pattern),
    for_admins("floors/", floors.floors),
    for_admins("labelled-paths/", labels.labelled_paths),
    for_admins("labelled-paths/new/", labels.new_labelled_path),
    for_admins("labelled-paths/<int:pk>/", labels.labelled_path),
    for_admins("labelled-paths/<int:pk>/delete/", labels.delete_labelled_path),
    for_admins("models/", trained.models),
    for_admins("models/train/", trained.train_model),
    for_admins("models/activate/", trained.activate_model),
    for_admins("models/reanalyse/", trained.reanalyse_shifts),
    for_admins("models/<int:pk>/", trained.model),
    for_admins("models/<int:pk>/file/", trained.download_model),
    for_admins("settings/", sites.site_settings),
    for_admins("members/", sites.members),
    for_admins("members/<int:pk>/delete/", sites.delete_member),
]

site_api = SimpleRouter()
for prefix, viewset in {
    "workload": workload_api.Workload,
    "shifts": workload_api.Shifts,
    "timelines": workload_api.Timelines,
    "workers": workforce_api.Workers,
    "teams": workforce_api.Teams,
    "assignments": workforce_api.Assignments,
    "shift-patterns": workforce_api.Patterns,
    "tags": traces_api.Tags,
    "traces": traces_api.Traces,
    "floors": floors_api.Floors,
    "anchors": floors_api.Anchors,
    "uploads": uploads_api.Uploads,
    "runs": runs_api.Runs,
    "labelled-paths": labels_api.LabelledPaths,
    "models": trained_api.Models,
}.items():
    site_api.register(prefix, viewset, basename=prefix)
sites_router = SimpleRouter()
sites_router.register("sites", sites_api.Sites, basename="sites")

api = [
    *sites_router.urls,
    path("sites/<slug:code>/", include(site_api.urls)),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", login_required(SpectacularSwaggerView.as_view(url_name="api:schema")), name="docs"),
]

urlpatterns = [
    path("", sites.home, name="home"),
    path("login/", auth.LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke_token"),
    path("sites/", sites.site_list, name="site_list"),
    path("sites/<slug:code>/", include(site_pages)),
    path("api/v1/", include((api, "api"))),
    re_path(r"^api/(.*/)?$", NoSuchAddress.as_view()),
]
