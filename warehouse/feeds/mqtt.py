"""Listening to an MQTT broker. A fix is acknowledged only once it is stored, so the broker sends the rest again."""

import logging
import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from django.db import DatabaseError, InterfaceError, connection, connections
from paho.mqtt import client as mqtt
from paho.mqtt.matcher import MQTTMatcher
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from warehouse.feeds import live
from warehouse.feeds.models import Source
from warehouse.files.space import is_disk_full
from warehouse.readers.live import Message, has_time, message_shapes

logger = logging.getLogger(__name__)

PORTS = {"mqtt": 1883, "mqtts": 8883, "ws": 80, "wss": 443}
STORE_EVERY_S, BATCH_MESSAGES, BATCH_BYTES = 1.0, 20_000, 16 << 20
MAX_BATCHES_HELD, LOG_EVERY_S = 16, 60
SESSION_S, RECEIVE_MAXIMUM, KEEPALIVE_S = 7 * 86_400, 65_535, 30
RETRY_S = (1, 2, 5, 10)
# MQTT 5's reason codes, to which paho converts those of MQTT 3: unspecified, unavailable, busy, too many connections.
TRANSIENT_REFUSALS, UNSUPPORTED_VERSION = {0x80, 0x88, 0x89, 0x9F}, 0x84
# These prefixes of a filter say how a subscription is shared, and are no part of the topics that it brings.
SHARING = re.compile(r"^\$(share/[^/]+|queue|exclusive)/")


class BrokerRefused(Exception):
    """The broker refused the connection or a topic, and trying again would not help."""


@dataclass
class _Delivery:
    """Messages that are stored together, with the id and QoS of each acknowledgement that is owed for them."""

    messages: list[Message] = field(default_factory=list)
    acknowledgements: list[tuple[int, int]] = field(default_factory=list)
    size_bytes: int = 0

    @property
    def is_full(self) -> bool:
        return max(len(self.messages), len(self.acknowledgements)) >= BATCH_MESSAGES or self.size_bytes > BATCH_BYTES


class Listener:
    """Stores in a second thread, so that messages get their true times of arrival while the database is slow."""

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
        self._source, self._topics, self._say, self._is_mqtt5 = source, topics, say, version == 5
        self._address = address = urlsplit(broker if "://" in broker else f"mqtt://{broker}")
        if address.scheme not in PORTS or not address.hostname:
            raise ValueError("Give the broker as mqtt://HOST:PORT, or with mqtts, ws or wss.")
        self._port = address.port or PORTS[address.scheme]
        self._client = client = mqtt.Client(
            mqtt.CallbackAPIVersion.VERSION2,
            client_id or f"footwork-{source.site.code}-{source.name}",
            None if self._is_mqtt5 else False,
            protocol=mqtt.MQTTv5 if self._is_mqtt5 else mqtt.MQTTv311,
            transport="websockets" if address.scheme.startswith("ws") else "tcp",
            manual_ack=True,
        )
        client.ws_set_options(address.path or "/mqtt")
        if address.scheme in ("mqtts", "wss"):
            client.tls_set(ca_file)
        if address.username:
            client.username_pw_set(unquote(address.username), password or unquote(address.password or ""))
        client.on_connect, client.on_subscribe, client.on_message = (
            self._on_connect,
            self._on_subscribe,
            self._on_message,
        )
        self._wanted = MQTTMatcher()
        for topic in topics:
            self._wanted[SHARING.sub("", topic)] = True
        self._shapes = message_shapes(live.options_of(source))
        self._waiting = _Delivery()
        self._storing: deque[tuple[_Delivery, Future[bool]]] = deque()
        self._writer = ThreadPoolExecutor(1)
        self._failures, self._alive, self._next_log_at = 0, alive, 0.0
        self._has_warned = self._has_given_up = False

    def run(self, stopped: Callable[[], bool]) -> None:
        try:
            while not stopped():
                try:
                    self._connect()
                    self._listen(stopped)
                except OSError as error:
                    logger.warning("The broker is out of reach: %s", type(error).__name__)
                    self._wait_to_reconnect(stopped)
            self._client.disconnect()
        finally:
            self._writer.submit(connections.close_all)
            self._writer.shutdown()

    def _wait_to_reconnect(self, stopped: Callable[[], bool]) -> None:
        self._submit_waiting(stopped)
        # Their ids may mean other messages on the next connection. What comes again counts once.
        for delivery, _ in self._storing:
            delivery.acknowledgements.clear()
        if not stopped():
            time.sleep(RETRY_S[min(self._failures, len(RETRY_S) - 1)])
            self._failures += 1

    def _connect(self) -> None:
        session = Properties(PacketTypes.CONNECT)
        session.SessionExpiryInterval, session.ReceiveMaximum = SESSION_S, RECEIVE_MAXIMUM
        more: dict[str, Any] = {"clean_start": False, "properties": session} if self._is_mqtt5 else {}
        self._client.connect(str(self._address.hostname), self._port, KEEPALIVE_S, **more)

    def _on_connect(
        self,
        client: mqtt.Client,
        userdata: None,
        flags: mqtt.ConnectFlags,
        reason: ReasonCode,
        properties: Properties | None,
    ) -> None:
        if reason.is_failure and reason.value not in TRANSIENT_REFUSALS:
            hint = " Try --mqtt 3." if reason.value == UNSUPPORTED_VERSION else ""
            raise BrokerRefused(f"The broker refused: {reason}.{hint}")
        # The broker's session keeps the subscriptions of earlier starts.
        if former := [topic for topic in self._source.topics if topic not in self._topics]:
            client.unsubscribe(former)
        client.subscribe([(topic, 1) for topic in self._topics])

    def _on_subscribe(
        self, client: mqtt.Client, userdata: None, mid: int, reasons: list[ReasonCode], properties: Properties | None
    ) -> None:
        if refused := [topic for topic, reason in zip(self._topics, reasons, strict=True) if reason.is_failure]:
            raise BrokerRefused(f"The broker refused the topic {refused[0]}.")
        self._failures = 0
        self._writer.submit(live.remember_topics, self._source, self._topics)
        self._say(f"Listening to {', '.join(self._topics)} at {self._address.hostname}:{self._port}.")

    def _on_message(self, client: mqtt.Client, userdata: None, packet: mqtt.MQTTMessage) -> None:
        message = Message(
            packet.topic, bytes(packet.payload), time.time_ns() // 10**6, bool(packet.retain or packet.dup)
        )
        is_wanted = any(self._wanted.iter_match(message.topic))
        if is_wanted:
            self._waiting.messages.append(message)
            self._waiting.size_bytes += len(message.payload)
        elif not self._has_warned:
            self._has_warned = True
            logger.warning("The broker sends messages of topics that an earlier start named. They are not stored.")
        if not packet.qos:
            return
        # Acknowledgements go in order. A fix without a time is of no use if it comes again, and holding its
        # acknowledgement back would make the broker delay the next ones, whose arrival is all the time they have.
        if self._owes_acknowledgements() or (is_wanted and has_time(message, self._shapes)):
            self._waiting.acknowledgements.append((packet.mid, packet.qos))
        else:
            client.ack(packet.mid, packet.qos)

    def _owes_acknowledgements(self) -> bool:
        return bool(self._waiting.acknowledgements) or any(each.acknowledgements for each, _ in self._storing)

    def _listen(self, stopped: Callable[[], bool]) -> None:
        due = time.monotonic() + STORE_EVERY_S
        while not stopped():
            # With MQTT 3 a broker sends only a few messages ahead of acknowledgements, so each lull stores them.
            owed = 0 if self._is_mqtt5 else len(self._waiting.acknowledgements)
            if failure := self._client.loop(0.005 if owed or self._storing else 0.2):
                raise ConnectionError(mqtt.error_string(failure))
            is_lull, is_due = 0 < owed == len(self._waiting.acknowledgements), time.monotonic() > due
            self._acknowledge_stored(leave=MAX_BATCHES_HELD)
            if self._waiting.is_full or (not self._storing and (is_lull or is_due)):
                self._submit_waiting(stopped)
            if is_due:
                due = time.monotonic() + STORE_EVERY_S
                self._alive()
        self._submit_waiting(stopped)
        self._acknowledge_stored(leave=0)

    def _submit_waiting(self, stopped: Callable[[], bool]) -> None:
        delivery, self._waiting = self._waiting, _Delivery()
        if delivery.messages or delivery.acknowledgements:
            self._storing.append((delivery, self._writer.submit(self._store, delivery.messages, stopped)))

    def _acknowledge_stored(self, leave: int) -> None:
        """Acknowledges what has been stored, and waits until at most `leave` deliveries are left."""
        while self._storing and (len(self._storing) > leave or self._storing[0][1].done()):
            delivery, stored = self._storing.popleft()
            if stored.result():
                for mid, qos in delivery.acknowledgements:
                    self._client.ack(mid, qos)

    def _store(self, messages: list[Message], stopped: Callable[[], bool]) -> bool:
        """Waits for the database however long it takes, and returns False only if told to stop meanwhile."""
        while messages and not self._has_given_up:
            try:
                self._log_problem(live.store_messages(self._source, messages).problem)
                return True
            except (DatabaseError, InterfaceError) as error:
                cause = "the disk is full" if is_disk_full(error) else type(error).__name__
                logger.warning("The database is out of reach: %s", cause)
                connection.close()
                self._has_given_up = stopped()
                time.sleep(RETRY_S[0])
        return not self._has_given_up

    def _log_problem(self, problem: str) -> None:
        """Logs at most once a minute that messages are rejected. The cause may quote one, so it stays out."""
        if problem and time.monotonic() >= self._next_log_at:
            self._next_log_at = time.monotonic() + LOG_EVERY_S
            logger.warning("Messages of source %s were rejected. Data, Sources says why.", self._source.pk)
