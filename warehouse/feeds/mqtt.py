"""Listening to an MQTT broker. A message is acknowledged only once it is stored, so the broker sends the rest again."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from django.db import DatabaseError, InterfaceError, connection
from paho.mqtt import client as mqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from warehouse.feeds import live
from warehouse.feeds.models import Source
from warehouse.readers.live import Message, by_form, read_messages
from warehouse.readers.problems import BadFile, OpenChoice

logger = logging.getLogger(__name__)

PORTS = {"mqtt": 1883, "mqtts": 8883, "ws": 80, "wss": 443}
STORE_EVERY_S, MOST_MESSAGES, MOST_BYTES = 2.0, 20_000, 16 << 20
SESSION_S, WINDOW, KEEPALIVE_S = 7 * 86_400, 65_535, 30
RETRY_S = (1, 2, 5, 10)


class Refused(Exception):
    """Trying again would not help."""


class Listener:
    """With MQTT 3 a broker sends only a few messages ahead of acknowledgements, so each lull stores them."""

    def __init__(
        self,
        source: Source,
        broker: str,
        topics: Sequence[str],
        say: Callable[[str], None],
        *,
        version: int = 5,
        client_id: str = "",
        password: str = "",
        ca_file: str | None = None,
        alive: Callable[[], None] = lambda: None,
    ) -> None:
        self._source, self._topics, self._say, self._new = source, topics, say, version == 5
        self._address = address = urlsplit(broker if "://" in broker else f"mqtt://{broker}")
        if address.scheme not in PORTS or not address.hostname:
            raise ValueError("Give the broker as mqtt://HOST:PORT, or with mqtts, ws or wss.")
        self._port, self._waiting, self._bytes = (
            address.port or PORTS[address.scheme],
            list[tuple[Message, int, int]](),
            0,
        )
        self._client = client = mqtt.Client(
            mqtt.CallbackAPIVersion.VERSION2,
            client_id or f"footwork-{source.site.code}-{source.name}",
            None if self._new else False,
            protocol=mqtt.MQTTv5 if self._new else mqtt.MQTTv311,
            transport="websockets" if address.scheme.startswith("ws") else "tcp",
            manual_ack=True,
        )
        client.ws_set_options(address.path or "/mqtt")
        if address.scheme in ("mqtts", "wss"):
            client.tls_set(ca_file)
        if address.username:
            client.username_pw_set(unquote(address.username), password or unquote(address.password or ""))
        client.on_connect, client.on_subscribe, client.on_message = self._connected, self._subscribed, self._received
        self._failures, self._alive = 0, alive

    def run(self, stopped: Callable[[], bool]) -> None:
        while not stopped():
            try:
                self._connect()
                self._listen(stopped)
            except OSError as error:
                logger.warning("The broker is out of reach: %s", type(error).__name__)
            # What is stored without its acknowledgement comes again, and counts once.
            self._store(stopped)
            if not stopped():
                time.sleep(RETRY_S[min(self._failures, len(RETRY_S) - 1)])
                self._failures += 1
        self._client.disconnect()

    def _connect(self) -> None:
        session = Properties(PacketTypes.CONNECT)
        session.SessionExpiryInterval, session.ReceiveMaximum = SESSION_S, WINDOW
        more: dict[str, Any] = {"clean_start": False, "properties": session} if self._new else {}
        self._client.connect(str(self._address.hostname), self._port, KEEPALIVE_S, **more)

    def _connected(self, client: mqtt.Client, userdata: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure and not any(
            word in str(reason).lower() for word in ("unavailable", "busy", "rate", "unspecified")
        ):
            raise Refused(f"The broker refused: {reason}." + " Try --mqtt 3." * ("version" in str(reason)))
        client.subscribe([(topic, 1) for topic in self._topics])

    def _subscribed(self, client: mqtt.Client, userdata: Any, mid: int, reasons: Any, properties: Any) -> None:
        if refused := [topic for topic, reason in zip(self._topics, reasons, strict=True) if reason.is_failure]:
            raise Refused(f"The broker refused the topic {refused[0]}.")
        self._failures = 0
        self._say(f"Listening to {', '.join(self._topics)} at {self._address.hostname}:{self._port}.")

    def _received(self, client: mqtt.Client, userdata: Any, message: mqtt.MQTTMessage) -> None:
        received = Message(
            message.topic, bytes(message.payload), time.time_ns() // 10**6, bool(message.retain or message.dup)
        )
        self._waiting.append((received, message.mid, message.qos))
        self._bytes += len(message.payload)

    def _listen(self, stopped: Callable[[], bool]) -> None:
        due, ending = time.monotonic() + STORE_EVERY_S, False
        while not ending:
            before, ending = len(self._waiting), stopped()
            if failure := self._client.loop(0.2 if self._new or not before else 0.005):
                raise ConnectionError(mqtt.error_string(failure))
            lull = not self._new and 0 < before == len(self._waiting)
            if ending or lull or time.monotonic() > due or before >= MOST_MESSAGES or self._bytes > MOST_BYTES:
                for _, mid, qos in self._store(stopped):
                    self._client.ack(mid, qos)
                due = time.monotonic() + STORE_EVERY_S
                self._alive()

    def _store(self, stopped: Callable[[], bool]) -> list[tuple[Message, int, int]]:
        """Returns what may be acknowledged. It waits for the database, however long."""
        waiting, self._waiting, self._bytes = self._waiting, [], 0
        while waiting:
            try:
                for messages in by_form(message for message, *_ in waiting):
                    self._keep(messages)
                break
            except (DatabaseError, InterfaceError) as error:
                logger.warning("The database is out of reach: %s", type(error).__name__)
                connection.close()
                if stopped():
                    return []
                time.sleep(RETRY_S[1])
        return waiting

    def _keep(self, messages: list[Message]) -> None:
        self._source.options = next(
            iter(Source.objects.filter(pk=self._source.pk).values_list("options", flat=True)), self._source.options
        )
        try:
            live.keep(self._source, read_messages(messages, live.options_of(self._source), messages[-1].received_ms))
        except OpenChoice as error:
            live.note_problem(self._source, str(error))
            raise Refused(f"The source “{self._source}”: {error} The broker keeps what was not stored.") from None
        except BadFile as error:
            # One stray message must not take the others with it.
            if len(messages) > 1 and "no column" not in str(error) and "No re" not in str(error):
                self._keep(messages[: len(messages) // 2])
                return self._keep(messages[len(messages) // 2 :])
            live.note_problem(self._source, str(error))
            logger.warning("%s messages hold no fix.", len(messages))
