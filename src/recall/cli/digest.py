"""`recall digest`."""

import asyncio
from argparse import Namespace
from pathlib import Path

from recall.app.digests import Threshold, is_slack, keep_reported, news_in, post, webhook_url
from recall.cli.opening import open_recall
from recall.cli.output import check_writable, respond, show_warnings, write_file
from recall.core.jsonable import jsonable
from recall.insight.digests import digest_lines, digest_page, slack_message


def digest(arguments: Namespace) -> int:
    """Exits with 1 if a tile failed, after delivering the others."""
    if arguments.out:
        check_writable(arguments.out)
    with open_recall(arguments) as workspace:
        url = arguments.webhook and webhook_url(arguments.webhook, workspace.wiring.configuration.environment)
        workspace.connections.restore()
        stored = workspace.dashboards.named(arguments.title)
        thresholds = [Threshold.read(each, stored) for each in arguments.when]
        opened = asyncio.run(workspace.dashboards.open(stored, arguments.start, arguments.end))
        # The folder, since a scheduled file often has the date in its name.
        destination = f"{url} {arguments.out and Path(arguments.out).absolute().parent}"
        news = news_in(opened, stored, thresholds, restated=arguments.when_restated, destination=destination)
        is_due = bool(news.causes) or not (thresholds or arguments.when_restated)
        lines = [*news.causes, *digest_lines(opened)]
        fields = {"causes": news.causes, **jsonable(opened)}
        if is_due and arguments.out:
            write_file(arguments.out, digest_page(opened))
        if is_due and url:
            for_slack = arguments.format == "slack" or (not arguments.format and is_slack(url))
            message = slack_message(opened, news.causes)
            post(url, message if for_slack else {"text": message["text"], **fields})
        keep_reported(workspace.wiring.store, stored.id, news)
    done = [*[f"Wrote {arguments.out}."] * bool(arguments.out), *["Posted it."] * bool(url)]
    said = [*news.causes, *done] if done else ["\n\n".join([opened.title, *lines])]
    respond(arguments, {"sent": is_due, **fields}, *(said if is_due else ["There is no news, so nothing was sent."]))
    failures = [f'"{tile.title}" failed. {tile.error.message}' for tile in opened.tiles if tile.error]
    show_warnings(failures, stderr=True)
    return int(bool(failures))
