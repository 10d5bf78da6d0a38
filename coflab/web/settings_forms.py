"""The forms of the settings: what each shows of the campaign, and the step that stores it."""

from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from typing import cast

from flask import g, request

from coflab.arguments import ConditionWords
from coflab.campaign import Campaign
from coflab.domain.conditions import NO_AGENT, Conditions
from coflab.domain.recipes import USUAL_NAME
from coflab.domain.spelling import keyword
from coflab.errors import Conflict, LabError, Unconfirmed
from coflab.loop.assays.variations import refuse_unclear_comma
from coflab.loop.outputs.common import Goal
from coflab.loop.outputs.record_outputs import Calibrations
from coflab.loop.outputs.setup_outputs import StandardChange, StockEntry
from coflab.loop.recipes import HOUSE
from coflab.loop.state.tasks import listed_values
from coflab.plain_values import Result
from coflab.sheets.values.assay_conditions import condition_key, parse_conditions
from coflab.web import forms
from coflab.web.forms import given, text
from coflab.web.site import Outcome
from coflab.wording import counted, exact_or_blank

SAVED = "Saved."
UNCHANGED = "Nothing was changed."


def _saved(result: object, notes: Sequence[str] = ()) -> Outcome:
    return Outcome(SAVED, [*notes, *getattr(result, "notes", ())])


# The shelf.


def stock_fields(entry: StockEntry | None) -> dict[str, str]:
    """Return what the form for one monomer's supply shows. All is blank if the monomer is not listed."""
    if entry is None:
        return dict.fromkeys(["status", "price", "lead_time", "note"], "")
    return {
        "status": entry.status,
        "price": exact_or_blank(entry.price),
        "lead_time": exact_or_blank(entry.lead_days),
        "note": entry.note,
    }


def _stored_stock(campaign: Campaign) -> dict[str, str]:
    entries = (entry for entry in campaign.stock_typed() if entry.molecule.id == text("monomer"))
    return stock_fields(next(entries, None))


def change_shelf(campaign: Campaign) -> Outcome:
    """Put the typed and the newly ticked bottles on the shelf, and take the unticked ones off it."""
    shown = request.form.getlist("shown")
    ticked = request.form.getlist("monomer")
    shelf = campaign.change_shelf_typed(
        # The typed names come first, so that a refusal counts their lines as the field does.
        add=[request.form.get("names", ""), *(monomer for monomer in ticked if monomer not in shown)],
        remove=[monomer for monomer in shown if monomer not in ticked],
        skip_unknown=bool(text("skip_unknown")),
    )
    if not shelf.stock:
        return Outcome("The shelf is empty. It can be listed later, under Settings.", shelf.notes)
    return Outcome(f"{counted(len(shelf.stock), 'monomer')} on the shelf.", shelf.notes)


def _set_stock(campaign: Campaign) -> Outcome:
    stocked = campaign.set_stock(
        text("monomer"),
        status=given("status"),
        price=given("price"),
        lead_time=given("lead_time"),
        note=text("note"),
    )
    return _saved(stocked.typed)


def _edit_stock(campaign: Campaign) -> Outcome:
    changed, _, notes = forms.merge(campaign, "stock", lambda: _stored_stock(campaign))
    if not changed:
        return Outcome(UNCHANGED, notes)
    stocked = campaign.set_stock(
        text("monomer"),
        status=changed.get("status"),
        price=changed.get("price"),
        lead_time=changed.get("lead_time"),
        note=changed.get("note", ""),
        clear=[name for name, value in changed.items() if not value],
    )
    return _saved(stocked.typed, notes)


def _remove_stock(campaign: Campaign) -> Outcome:
    forms.expect_unchanged(campaign, "stock", lambda: _stored_stock(campaign))
    removed = campaign.remove_stock(text("monomer")).typed
    return Outcome(f"{removed.stock[0].molecule} is off the list.", removed.notes)


# Objectives, and the plan.


def objective_fields(goal: Goal) -> dict[str, str]:
    """Return what the form for editing an objective shows."""
    direction = "min" if goal.goal == "min" else "max"
    return {
        "goal": direction,
        "at_least": exact_or_blank(goal.at_least),
        "at_most": exact_or_blank(goal.at_most),
    }


def _set_objective(campaign: Campaign, fields: dict[str, str], *, only_new: bool) -> object:
    return campaign.add_objective_typed(
        text("name"),
        unit=given("unit"),
        minimize=fields["goal"] == "min" and not (fields["at_least"] or fields["at_most"]),
        at_least=fields["at_least"] or None,
        at_most=fields["at_most"] or None,
        only_new=only_new,
    )


def _add_objective(campaign: Campaign) -> Outcome:
    fields = {name: text(name) for name in ("goal", "at_least", "at_most")}
    return _saved(_set_objective(campaign, fields, only_new=True))


def _edit_objective(campaign: Campaign) -> Outcome:
    def stored() -> dict[str, str]:
        for goal in campaign.objectives_typed().objectives:
            if goal.name == text("name"):
                return objective_fields(goal)
        raise Conflict(f"{text('name')} has been removed meanwhile.", "Add it again if you want it.")

    changed, merged, notes = forms.merge(campaign, "objective", stored)
    if not changed:
        return Outcome(UNCHANGED, notes)
    if changed.keys() == {"goal"} and (merged["at_least"] or merged["at_most"]):
        raise LabError("A threshold is met or not, so it has no direction.", "Empty $at_least and $at_most.")
    return _saved(_set_objective(campaign, merged, only_new=False), notes)


def _remove_objective(campaign: Campaign) -> Outcome:
    return _saved(campaign.remove_objective_typed(text("name")))


def _add_tier(campaign: Campaign) -> Outcome:
    return _saved(campaign.add_tier_typed(text("name"), text("cost"), unit=given("unit")))


def _remove_tier(campaign: Campaign) -> Outcome:
    return _saved(campaign.remove_tier_typed(text("name")))


def _plan(campaign: Campaign) -> Outcome:
    changed, _, notes = forms.merge(
        campaign, "plan", lambda: {"experiments": exact_or_blank(campaign.plan().typed.planned)}
    )
    if not changed:
        return Outcome(UNCHANGED, notes)
    return _saved(campaign.plan(forms.whole("experiments"), clear=not text("experiments")).typed)


# Conditions.


def standard_fields(standard: Conditions) -> dict[str, str]:
    """Return what the form for the standard shows: each condition as it could be typed."""
    amount = ""
    if standard.agent_molarity:
        amount = f"{standard.agent_molarity:g} M"
    elif standard.agent_fraction:
        amount = f"{standard.agent_fraction * 100:g}%"
    return {
        "agent": standard.agent or "",
        "agent_fraction": amount,
        "gas": standard.gas or "",
        "ph": exact_or_blank(standard.ph),
        "light": standard.light or "",
        "loading": exact_or_blank(standard.loading),
        "cocatalyst": standard.promoter or "",
        "water": standard.water or "",
        "other": standard.other or "",
    }


def _edit_standard(campaign: Campaign) -> Outcome:
    changed, merged, notes = forms.merge(
        campaign, "conditions", lambda: standard_fields(campaign.conditions().typed.setting)
    )
    if changed.get("agent") and "agent_fraction" not in changed:
        # The amount that the form shows goes with the new agent, unless that has its own, or needs none.
        agent = parse_conditions(agent=changed["agent"])
        if agent.agent != NO_AGENT and not (agent.agent_fraction or agent.agent_molarity):
            changed["agent_fraction"] = merged["agent_fraction"]
    # Each changed field is taken whole, so that deleting one of the group's own conditions removes it.
    cleared = [name for name, value in changed.items() if not value or name == "other"]
    words = cast(ConditionWords, changed)
    return _once_agreed(campaign, partial(campaign.conditions, clear=cleared, **words), notes)


def _reset_standard(campaign: Campaign) -> Outcome:
    return _once_agreed(campaign, partial(campaign.conditions, reset=True), [])


def _once_agreed(
    campaign: Campaign, change: Callable[..., Result[StandardChange]], notes: list[str]
) -> Outcome:
    """Change the standard once the sender has agreed to exactly what that does."""
    preview = forms.read_and_guard(campaign, lambda: change(dry_run=True).typed)
    if not preview.changed:
        return Outcome(UNCHANGED, notes)
    lines = [f"The standard would go from {preview.before} to {preview.conditions}.", *preview.notes]
    g.agreement = sha256(repr(lines).encode()).hexdigest()[:16]
    if preview.notes and text("agreed") != g.agreement:
        raise Unconfirmed("\n".join([*notes, *lines, "Nothing is stored yet. Change it?"]))
    done = change().typed
    return Outcome(f"The standard is now {done.conditions}.", [*notes, *done.notes])


def _stored_values(campaign: Campaign, key: str) -> Sequence[str]:
    """Return the values that a condition may take, which are none unless it is varied."""
    for varied in campaign.vary().typed.vary:
        if varied.name == key:
            return varied.values
    return []


def _vary(campaign: Campaign) -> Outcome:
    """Add values to those that a condition may take, and drop any that the sender has taken out."""
    key = condition_key(text("name"))
    if text("fix"):
        return _saved(campaign.vary(key, fix=True).typed)
    shown = request.form.getlist("shown")
    sent = listed_values(key, [value.strip() for value in request.form.getlist("values") if value.strip()])
    refuse_unclear_comma([value for value in sent if value not in shown])
    stored = forms.read_and_guard(campaign, lambda: _stored_values(campaign, key))
    if not (sent or shown):
        raise LabError("No value is given.", "Fill in $values.")
    values = forms.merge_items(stored, shown, sent)
    if values == stored:
        return Outcome(UNCHANGED)
    return _saved(campaign.vary(key, *values, fix=not values).typed)


# The rest.


def _exclude(campaign: Campaign) -> Outcome:
    subject = {text("kind"): text("subject")}  # Only the kind that was chosen has one.
    bans = campaign.exclude(
        subject.get("candidate"),
        monomer=subject.get("monomer"),
        substructure=subject.get("substructure"),
        lift=bool(text("lift")),
        reason=text("reason"),
    )
    return _saved(bans.typed)


def _switch_linkage(campaign: Campaign) -> Outcome:
    return _saved(
        campaign.linkages(add=request.form.getlist("add"), remove=request.form.getlist("remove")).typed
    )


def _switch_rule(campaign: Campaign) -> Outcome:
    return _saved(campaign.rules(off=request.form.getlist("off"), on=request.form.getlist("on")).typed)


def _stored_recipe(campaign: Campaign) -> dict[str, str]:
    listed = campaign.recipes(linkage=[text("linkage")]).typed.recipes
    name = keyword(text("name") or USUAL_NAME)
    held = (entry for entry in listed if entry.source == HOUSE and keyword(entry.name) == name)
    return {"set": next((str(entry.recipe) for entry in held), "")}


def _set_recipe(campaign: Campaign) -> object:
    return campaign.recipes(linkage=[text("linkage")], name=text("name") or USUAL_NAME, set=text("set")).typed


def _add_recipe(campaign: Campaign) -> Outcome:
    if held := forms.read_and_guard(campaign, lambda: _stored_recipe(campaign))["set"]:
        raise Conflict(
            f"The {text('linkage')} has a house recipe of that name already: {held}.",
            "Edit that one in the list, or give this one another name.",
        )
    return _saved(_set_recipe(campaign))


def _edit_recipe(campaign: Campaign) -> Outcome:
    changed, _, notes = forms.merge(campaign, "recipes", lambda: _stored_recipe(campaign))
    if changed:
        return _saved(_set_recipe(campaign))
    return Outcome(UNCHANGED, notes)


def _remove_recipe(campaign: Campaign) -> Outcome:
    forms.expect_unchanged(campaign, "recipes", lambda: _stored_recipe(campaign))
    return _saved(campaign.recipes(linkage=[text("linkage")], name=text("name"), remove=True).typed)


def calibration_fields(found: Calibrations) -> dict[str, str]:
    """Return what the form for a calibration curve shows of those that it could replace."""
    return {"stored": "; ".join(f"{curve.name}: {curve}" for curve in found.curves)}


def _store_curve(campaign: Campaign) -> Outcome:
    forms.expect_unchanged(campaign, "calibration", lambda: calibration_fields(campaign.calibration().typed))
    stored = campaign.calibration(
        standards=text("standards"), absorbance=text("absorbance"), wavelength=given("wavelength")
    )
    return _saved(stored.typed)


def _name(campaign: Campaign) -> Outcome:
    return _saved(campaign.name(given("subject"), given("name"), forget=given("forget")).typed)


# Each form's step, and the field beside which a refusal goes unless it names another.
STEPS: dict[str, tuple[Callable[[Campaign], Outcome], str]] = {
    "shelf": (change_shelf, "names"),
    "stock": (_set_stock, "monomer"),
    "edit stock": (_edit_stock, ""),
    "remove stock": (_remove_stock, ""),
    "objective": (_add_objective, "name"),
    "edit objective": (_edit_objective, ""),
    "remove objective": (_remove_objective, ""),
    "tier": (_add_tier, "name"),
    "remove tier": (_remove_tier, ""),
    "plan": (_plan, "experiments"),
    "standard": (_edit_standard, ""),
    "reset": (_reset_standard, ""),
    "vary": (_vary, "values"),
    "exclude": (_exclude, "subject"),
    "linkage": (_switch_linkage, ""),
    "rule": (_switch_rule, ""),
    "recipe": (_add_recipe, "set"),
    "edit recipe": (_edit_recipe, "set"),
    "remove recipe": (_remove_recipe, ""),
    "curve": (_store_curve, "standards"),
    "name": (_name, "subject"),
}
