from django.conf import settings
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_required
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from analytics.alignment import api as alignment_api
from analytics.alignment import pages as alignment
from analytics.allocation import api as allocation_api
from analytics.allocation import pages as allocation
from analytics.board import api as board_api
from analytics.board import pages as board
from analytics.briefing import api as briefing_api
from analytics.briefing import pages as briefing
from analytics.floor import api as floor_api
from analytics.floor import pages as floor
from analytics.load import api as load_api
from analytics.load import pages as load
from analytics.mailing import pages as mailing
from analytics.onboarding import pages as onboarding
from analytics.phones import api as phones_api
from analytics.phones import pages as phones
from analytics.privacy import api as privacy_api
from analytics.privacy import pages as privacy
from analytics.proof import api as proof_api
from analytics.proof import pages as proof
from analytics.savings import api as savings_api
from analytics.savings import input_api as savings_input_api
from analytics.savings import input_pages as savings_inputs
from analytics.savings import marking
from analytics.savings import pages as savings
from analytics.staffing import api as plan_api
from analytics.staffing import pages as plan_pages
from analytics.training import api as training_api
from analytics.training import pages as training
from analytics.undoing import api as uploads_api
from analytics.undoing.pages import undo_upload
from analytics.workload import api as workload_api
from analytics.workload import pages as workload
from analytics.workload import people_pages as people_lists
from warehouse.accounts import sso
from warehouse.feeds import api as feeds_api
from warehouse.feeds import pages as feeds
from warehouse.health import api as health_api
from warehouse.health import pages as health
from warehouse.labels import api as labels_api
from warehouse.labels import pages as labels
from warehouse.layouts import api as layouts_api
from warehouse.layouts import change_pages
from warehouse.layouts import pages as layouts
from warehouse.members import account_pages, log_api, log_pages
from warehouse.members import pages as member_pages
from warehouse.pushes import endpoint as push_endpoint
from warehouse.pushes import pages as pushes
from warehouse.setup import run_api, run_pages, site_api, site_pages, unmatched_api, unmatched_pages
from warehouse.sites.access import ADMINS, KIOSKS, MANAGERS, MEMBERS, OFFICE, OWNERS, READERS, STAFF
from warehouse.staff.api import hours as hours_api
from warehouse.staff.api import people as people_api
from warehouse.staff.api import tags as tags_api
from warehouse.staff.api import traces as traces_api
from warehouse.staff.pages import groups, hours, kiosk, people, review, tags
from warehouse.uploads import anchor_pages, drop_pages
from warehouse.uploads import pages as uploads
from warehouse.uploads import plan_pages as floor_plan_pages
from warehouse.web.errors import NoSuchAddress
from warehouse.web.site_pages import open_to

site_routes = [
    *open_to(KIOSKS, {"kiosk/": kiosk.kiosk}),
    *open_to(
        MEMBERS,
        {
            "": briefing.overview,
            "runs/finished/": run_pages.reload_when_finished,
            "email/": mailing.email_reports,
            "floors/<int:pk>/plan": layouts.floor_plan,
        },
    ),
    *open_to(
        OFFICE,
        {
            "workers/": people_lists.workers,
            "load/": load.load,
            "savings/": savings.savings,
            "savings/progress/": savings.savings_progress,
            "savings/slotting/": savings.slotting,
            "savings/batching/": savings.batching,
            "savings/sequence/": savings.pick_sequence,
            "savings/scenarios/": savings_inputs.layout_scenarios,
            "savings/scenarios/<int:pk>/": savings_inputs.scenario,
            "savings/assumptions/": savings_inputs.savings_assumptions,
        },
    ),
    *open_to(
        STAFF,
        {
            "savings/renew/": savings.renew_savings,
            "savings/combine/": savings.combine_savings,
            "savings/combine/remove/": savings.remove_combination,
            "savings/scenarios/<int:pk>/delete/": savings_inputs.delete_scenario,
            "savings/bins/": savings_inputs.bin_rules,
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
            "overload/": people_lists.overload,
            "now/": board.board,
            "timelines/": workload.timelines,
            "jobs/": allocation.allocation,
            "jobs/routes/": allocation.routes,
            "jobs/all/": allocation.job_list,
            "jobs/<int:pk>/": allocation.job,
            "plans/": plan_pages.plans,
            "plans/<int:pk>/": plan_pages.plan,
            "plans/<int:pk>/delete/": plan_pages.delete_plan,
            "savings/trips/": savings.trips,
            "floor/": floor.heatmap,
            "floor/zones/": floor.zone_times,
            "floor/replay/": floor.replay,
            "shifts/<int:pk>/correct/": hours.correct_shift,
            "workers/<int:pk>/add-shift/": hours.add_shift,
            "corrections/<int:pk>/withdraw/": hours.withdraw_correction,
        },
    ),
    *open_to(STAFF, {"review/": review.review, "review/notice/": review.review_notice}),
    *open_to(OFFICE, {"changes/": proof.changes, "changes/<int:pk>/": proof.change}),
    *open_to(
        STAFF,
        {
            "changes/new/": proof.new_change,
            "changes/proposed/": marking.record_change,
            "changes/<int:pk>/edit/": proof.edit_change,
            "changes/<int:pk>/delete/": proof.remove_change,
        },
    ),
    *open_to(
        OWNERS,
        {
            "workers/<int:pk>/export/": privacy.export_worker,
            "workers/<int:pk>/phone/": phones.phone,
            "workers/<int:pk>/phone/personalise/": phones.personalise,
            "workers/<int:pk>/phone/activate/": phones.activate_personal_model,
            "workers/<int:pk>/phone/answer/": phones.answer_recording,
            "workers/<int:pk>/phone/connect/": pushes.connect_phone,
            "workers/<int:pk>/phone/disconnect/": pushes.disconnect_phone,
            "recordings/<int:pk>/delete/": phones.delete_recording,
            "personal-models/<int:pk>/file/": phones.download_personal_model,
            "personal-models/<int:pk>/delete/": phones.delete_personal_model,
        },
    ),
    *open_to(
        ADMINS,
        {
            "checklist/": onboarding.checklist,
            "floor-plan/": floor_plan_pages.scale_plan,
            "uploads/": uploads.uploads,
            "uploads/drop/": drop_pages.drop_files,
            "uploads/<int:pk>/answer/": drop_pages.answer_upload,
            "uploads/<int:pk>/": uploads.upload,
            "uploads/<int:pk>/undo/": undo_upload,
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
            "runs/": run_pages.runs,
            "runs/analyse/": run_pages.analyse_now,
            "runs/<int:pk>/retry/": run_pages.retry_run,
            "findings/": alignment.findings,
            "findings/finished/": alignment.reload_when_aligned,
            "findings/accept/": alignment.accept_findings,
            "findings/undo/": alignment.undo_findings,
            "findings/nightly/": alignment.nightly_findings,
            "findings/<int:pk>/accept/": alignment.accept_finding,
            "findings/<int:pk>/undo/": alignment.undo_finding,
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
            "zones/<int:pk>/delete/": layouts.delete_zone,
            "assignments/<int:pk>/delete/": tags.delete_assignment,
            "patterns/": hours.patterns,
            "patterns/<int:pk>/delete/": hours.delete_pattern,
            "floors/": layouts.floors,
            "aisles/": layouts.draw_aisles,
            "layout-changes/": change_pages.layout_changes,
            "layout-changes/<int:pk>/undo/": change_pages.undo_layout_change,
            "aisles/<int:pk>/delete/": layouts.delete_aisle,
            "jobs/mend/": unmatched_pages.mend_jobs,
            "labelled-paths/": labels.labelled_paths,
            "labelled-paths/new/": labels.new_labelled_path,
            "labelled-paths/<int:pk>/": labels.labelled_path,
            "labelled-paths/<int:pk>/delete/": labels.delete_labelled_path,
            "models/": training.models,
            "models/train/": training.train_model,
            "models/activate/": training.activate_model,
            "models/reanalyse/": training.reanalyse_shifts,
            "models/<int:pk>/": training.model,
            "models/<int:pk>/file/": training.download_model,
            "settings/": site_pages.site_settings,
            "members/": member_pages.members,
            "members/<int:pk>/": member_pages.member,
            "members/<int:pk>/delete/": member_pages.delete_member,
            "members/<int:pk>/reset/": member_pages.reset_member,
            "tokens/<int:pk>/revoke/": member_pages.revoke_members_token,
            "privacy/": privacy.privacy,
            "zones/<int:pk>/purge/": privacy.purge_zone,
            "people/<int:pk>/erase/": privacy.erase_worker,
            "log/": log_pages.access_log,
            "phones/": phones.phones,
            "workers/<int:pk>/phone/reanalyse/": phones.reanalyse_phone_shifts,
        },
    ),
]

site_router = SimpleRouter()
for prefix, viewset in {
    "briefing": briefing_api.Briefings,
    "workload": workload_api.Workload,
    "shifts": workload_api.Shifts,
    "timelines": workload_api.Timelines,
    "overload": workload_api.Overload,
    "load": load_api.Loads,
    "council-report": load_api.CouncilReport,
    "shift-feed": workload_api.ShiftFeed,
    "job-feed": allocation_api.JobFeed,
    "line-feed": allocation_api.LineFeed,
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
    "floors": layouts_api.Floors,
    "anchors": layouts_api.Anchors,
    "zones": layouts_api.Zones,
    "aisles": layouts_api.Aisles,
    "locations": layouts_api.Locations,
    "layout-changes": layouts_api.LayoutChanges,
    "findings": alignment_api.Findings,
    "unmatched": unmatched_api.Unmatched,
    "jobs": allocation_api.Jobs,
    "job-shares": allocation_api.JobShares,
    "allocation": allocation_api.Allocations,
    "costly-bins": allocation_api.CostlyBins,
    "plans": plan_api.Plans,
    "changes": proof_api.Changes,
    "done-proposals": marking.DoneProposals,
    "savings": savings_api.Savings,
    "swaps": savings_api.Swaps,
    "pick-sequence": savings_api.PickSequence,
    "batching-days": savings_api.BatchingDays,
    "trips": savings_api.Trips,
    "scenarios": savings_input_api.Scenarios,
    "drop-offs": savings_input_api.DropOffs,
    "bin-rules": savings_input_api.BinRules,
    "zone-times": floor_api.ZoneTimes,
    "flows": floor_api.Flows,
    "heatmap": floor_api.Heatmap,
    "spaghetti": floor_api.Spaghetti,
    "replay": floor_api.Replay,
    "board": board_api.Board,
    "uploads": uploads_api.Uploads,
    "sources": feeds_api.Sources,
    "fixes": feeds_api.Fixes,
    "tag-health": health_api.TagHealth,
    "alerts": health_api.Alerts,
    "reception": health_api.Reception,
    "worker-data": privacy_api.WorkerData,
    "log": log_api.Log,
    "runs": run_api.Runs,
    "labelled-paths": labels_api.LabelledPaths,
    "models": training_api.Models,
    "recordings": phones_api.Recordings,
    "personal-models": phones_api.PersonalModels,
}.items():
    site_router.register(prefix, viewset, basename=prefix)
sites_router = SimpleRouter()
sites_router.register("sites", site_api.Sites, basename="sites")

api = [
    *sites_router.urls,
    path("sites/<slug:code>/", include(site_router.urls)),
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
    path("", site_pages.home, name="home"),
    path(
        "login/",
        auth.LoginView.as_view(
            template_name="accounts/login.html",
            authentication_form=account_pages.LoginForm,
            extra_context={"sso": lambda: settings.OIDC_ISSUER},
        ),
        name="login",
    ),
    path("login/sso/", sso.begin, name="sso"),
    path("login/sso/return/", sso.sso_return, name="sso_return"),
    path("welcome/<uidb64>/<token>/", choose_password, name="choose_password"),
    path("push/<slug:secret>/", push_endpoint.push, name="push"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("account/", account_pages.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", account_pages.revoke_token, name="revoke_token"),
    path("sites/", briefing.site_list, name="site_list"),
    path("sites/<slug:code>/", include(site_routes)),
    path("api/v1/", include((api, "api"))),
    re_path(r"^api/(.*/)?$", NoSuchAddress.as_view()),
]
