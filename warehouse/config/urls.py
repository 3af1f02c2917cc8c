from django.conf import settings
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_required
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from analytics.allocation import api as allocation_api
from analytics.allocation import pages as allocation
from analytics.allocation import plan_api, plan_pages
from analytics.floor import api as floor_api
from analytics.floor import pages as floor
from analytics.mailing import pages as mailing
from analytics.personal import api as personal_api
from analytics.personal import pages as personal
from analytics.privacy import api as privacy_api
from analytics.privacy import pages as privacy
from analytics.trained import api as trained_api
from analytics.trained import pages as trained
from analytics.workload import api as workload_api
from analytics.workload import pages as workload
from warehouse.accounts import pages as accounts
from warehouse.accounts import sso
from warehouse.audit import api as audit_api
from warehouse.audit import pages as audit
from warehouse.feeds import api as feeds_api
from warehouse.feeds import pages as feeds
from warehouse.floors import api as floors_api
from warehouse.floors import change_pages
from warehouse.floors import pages as floors
from warehouse.health import api as health_api
from warehouse.health import pages as health
from warehouse.jobs import api as jobs_api
from warehouse.jobs import pages as jobs
from warehouse.labels import api as labels_api
from warehouse.labels import pages as labels
from warehouse.runs import api as runs_api
from warehouse.runs import pages as runs
from warehouse.sites import api as sites_api
from warehouse.sites import member_pages
from warehouse.sites import pages as sites
from warehouse.sites.access import ADMINS, KIOSKS, MANAGERS, MEMBERS, OWNERS, READERS, STAFF
from warehouse.traces import api as traces_api
from warehouse.uploads import anchor_pages
from warehouse.uploads import api as uploads_api
from warehouse.uploads import pages as uploads
from warehouse.web.errors import NoSuchAddress
from warehouse.web.site_pages import open_to
from warehouse.workforce.api import hours as hours_api
from warehouse.workforce.api import people as people_api
from warehouse.workforce.api import tags as tags_api
from warehouse.workforce.pages import groups, hours, kiosk, people, review, tags

site_pages = [
    *open_to(KIOSKS, {"kiosk/": kiosk.kiosk}),
    *open_to(
        MEMBERS,
        {
            "": workload.overview,
            "runs/finished/": runs.reload_when_finished,
            "email/": mailing.email_reports,
            "floors/<int:pk>/plan": floors.floor_plan,
        },
    ),
    *open_to(
        READERS,
        {
            "workers/<int:pk>/": workload.worker,
            "shifts/<int:pk>/path/": workload.shift_path,
        },
    ),
    *open_to(
        MANAGERS,
        {
            "overload/": workload.overload,
            "timelines/": workload.timelines,
            "jobs/": allocation.allocation,
            "jobs/routes/": allocation.routes,
            "jobs/all/": allocation.job_list,
            "jobs/<int:pk>/": allocation.job,
            "plans/": plan_pages.plans,
            "plans/<int:pk>/": plan_pages.plan,
            "plans/<int:pk>/delete/": plan_pages.delete_plan,
            "floor/": floor.heatmap,
            "floor/zones/": floor.zone_times,
            "floor/replay/": floor.replay,
            "shifts/<int:pk>/correct/": hours.correct_shift,
            "workers/<int:pk>/add-shift/": hours.add_shift,
            "corrections/<int:pk>/withdraw/": hours.withdraw_correction,
        },
    ),
    *open_to(STAFF, {"review/": review.review, "review/notice/": review.review_notice}),
    *open_to(
        OWNERS,
        {
            "workers/<int:pk>/export/": privacy.export_worker,
            "workers/<int:pk>/phone/": personal.phone,
            "workers/<int:pk>/phone/personalise/": personal.personalise,
            "workers/<int:pk>/phone/activate/": personal.activate_personal_model,
            "recordings/<int:pk>/delete/": personal.delete_recording,
            "personal-models/<int:pk>/file/": personal.download_personal_model,
            "personal-models/<int:pk>/delete/": personal.delete_personal_model,
        },
    ),
    *open_to(
        ADMINS,
        {
            "uploads/": uploads.uploads,
            "uploads/<int:pk>/": uploads.upload,
            "uploads/<int:pk>/undo/": uploads.undo_upload,
            "uploads/<int:pk>/discard/": uploads.discard_upload,
            "uploads/<int:pk>/rejected/": uploads.rejected_rows,
            "uploads/template/": uploads.template,
            "sources/": feeds.sources,
            "sources/<int:pk>/": feeds.sources,
            "sources/<int:pk>/delete/": feeds.delete_source,
            "readings/<int:pk>/delete/": feeds.forget_reading,
            "expected/<int:pk>/delete/": feeds.stop_expecting,
            "health/": health.health,
            "alerts/": health.alerts,
            "coverage/": health.coverage,
            "anchors/": anchor_pages.edit_anchors,
            "runs/": runs.runs,
            "runs/analyse/": runs.analyse_now,
            "runs/<int:pk>/retry/": runs.retry_run,
            "people/": people.people,
            "people/<int:pk>/": people.person,
            "people/<int:pk>/delete/": people.delete_person,
            "people/<int:pk>/restore/": people.restore_person,
            "aliases/<int:pk>/delete/": people.delete_alias,
            "postings/<int:pk>/delete/": people.delete_posting,
            "roles/": groups.roles,
            "roles/<int:pk>/": groups.role,
            "roles/<int:pk>/delete/": groups.delete_role,
            "teams/<int:pk>/": groups.team,
            "teams/<int:pk>/delete/": groups.delete_team,
            "tags/": tags.tags,
            "assignments/<int:pk>/": tags.assignment,
            "patterns/<int:pk>/": hours.patterns,
            "zones/<int:pk>/delete/": floors.delete_zone,
            "assignments/<int:pk>/delete/": tags.delete_assignment,
            "patterns/": hours.patterns,
            "patterns/<int:pk>/delete/": hours.delete_pattern,
            "floors/": floors.floors,
            "aisles/": floors.draw_aisles,
            "layout-changes/": change_pages.layout_changes,
            "layout-changes/<int:pk>/undo/": change_pages.undo_layout_change,
            "aisles/<int:pk>/delete/": floors.delete_aisle,
            "jobs/mend/": jobs.mend_jobs,
            "labelled-paths/": labels.labelled_paths,
            "labelled-paths/new/": labels.new_labelled_path,
            "labelled-paths/<int:pk>/": labels.labelled_path,
            "labelled-paths/<int:pk>/delete/": labels.delete_labelled_path,
            "models/": trained.models,
            "models/train/": trained.train_model,
            "models/activate/": trained.activate_model,
            "models/reanalyse/": trained.reanalyse_shifts,
            "models/<int:pk>/": trained.model,
            "models/<int:pk>/file/": trained.download_model,
            "settings/": sites.site_settings,
            "members/": member_pages.members,
            "members/<int:pk>/": member_pages.member,
            "members/<int:pk>/delete/": member_pages.delete_member,
            "members/<int:pk>/reset/": member_pages.reset_member,
            "tokens/<int:pk>/revoke/": member_pages.revoke_members_token,
            "privacy/": privacy.privacy,
            "zones/<int:pk>/purge/": privacy.purge_zone,
            "people/<int:pk>/erase/": privacy.erase_worker,
            "log/": audit.access_log,
            "phones/": personal.phones,
            "workers/<int:pk>/phone/reanalyse/": personal.reanalyse_phone_shifts,
        },
    ),
]

site_api = SimpleRouter()
for prefix, viewset in {
    "workload": workload_api.Workload,
    "shifts": workload_api.Shifts,
    "timelines": workload_api.Timelines,
    "overload": workload_api.Overload,
    "shift-feed": workload_api.ShiftFeed,
    "workers": people_api.Workers,
    "teams": people_api.Teams,
    "roles": people_api.Roles,
    "aliases": people_api.Aliases,
    "assignments": tags_api.Assignments,
    "hand-outs": tags_api.HandOuts,
    "shift-patterns": hours_api.Patterns,
    "corrections": hours_api.Corrections,
    "uncounted": hours_api.UncountedTime,
    "tags": traces_api.Tags,
    "traces": traces_api.Traces,
    "floors": floors_api.Floors,
    "anchors": floors_api.Anchors,
    "zones": floors_api.Zones,
    "aisles": floors_api.Aisles,
    "locations": jobs_api.Locations,
    "layout-changes": floors_api.LayoutChanges,
    "unmatched": jobs_api.Unmatched,
    "jobs": allocation_api.Jobs,
    "job-shares": allocation_api.JobShares,
    "allocation": allocation_api.Allocations,
    "costly-bins": allocation_api.CostlyBins,
    "plans": plan_api.Plans,
    "zone-times": floor_api.ZoneTimes,
    "flows": floor_api.Flows,
    "heatmap": floor_api.Heatmap,
    "spaghetti": floor_api.Spaghetti,
    "replay": floor_api.Replay,
    "uploads": uploads_api.Uploads,
    "sources": feeds_api.Sources,
    "fixes": feeds_api.Fixes,
    "tag-health": health_api.TagHealth,
    "alerts": health_api.Alerts,
    "reception": health_api.Reception,
    "worker-data": privacy_api.WorkerData,
    "log": audit_api.Log,
    "runs": runs_api.Runs,
    "labelled-paths": labels_api.LabelledPaths,
    "models": trained_api.Models,
    "recordings": personal_api.Recordings,
    "personal-models": personal_api.PersonalModels,
}.items():
    site_api.register(prefix, viewset, basename=prefix)
sites_router = SimpleRouter()
sites_router.register("sites", sites_api.Sites, basename="sites")

api = [
    *sites_router.urls,
    path("sites/<slug:code>/", include(site_api.urls)),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", login_required(SpectacularSwaggerSplitView.as_view(url_name="api:schema")), name="docs"),
]

choose_password = auth.PasswordResetConfirmView.as_view(
    template_name="accounts/choose_password.html",
    success_url="/",
    post_reset_login=True,
    post_reset_login_backend="django.contrib.auth.backends.ModelBackend",
)

urlpatterns = [
    path("", sites.home, name="home"),
    path(
        "login/",
        auth.LoginView.as_view(
            template_name="accounts/login.html",
            authentication_form=accounts.LoginForm,
            extra_context={"sso": lambda: settings.OIDC_ISSUER},
        ),
        name="login",
    ),
    path("login/sso/", sso.begin, name="sso"),
    path("login/sso/return/", sso.sso_return, name="sso_return"),
    path("welcome/<uidb64>/<token>/", choose_password, name="choose_password"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke_token"),
    path("sites/", sites.site_list, name="site_list"),
    path("sites/<slug:code>/", include(site_pages)),
    path("api/v1/", include((api, "api"))),
    re_path(r"^api/(.*/)?$", NoSuchAddress.as_view()),
]
