// Records a teaching walk from the phone's motion and location sensors, and uploads it as a CSV.

(() => {
  const HEADER = "time (ms),ax (m/s^2),ay (m/s^2),az (m/s^2),speed,latitude,longitude,accuracy\n";
  const MAX_UNCERTAINTY_M = 20, MAX_FIX_AGE_MS = 3500, WALKING_MPS2 = 0.6, MIN_LOCATED_SHARE = 0.3;
  const SILENT_MS = 3000, LONGEST_MS = 3600e3, RETRY_MS = 10e3;
  const RECORDING = "footwork-recording"; // a lock, so that another tab does not send half of a walk
  const card = document.getElementById("recorder"), dialog = card.querySelector("dialog");
  const ui = Object.fromEntries([...card.querySelectorAll("[data-part]")].map((each) => [each.dataset.part, each]));
  const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
  const sum = (parts, name) => parts.reduce((total, part) => total + part[name], 0);
  const say = (problem) => Object.assign(ui.problem, { textContent: problem, hidden: !problem });
  let walk, unsent, retry;

  async function start() {
    say("");
    // iOS asks only in answer to a tap.
    if ((await DeviceMotionEvent.requestPermission?.().catch(() => "denied")) === "denied")
      return say("The browser may not read the phone's motion. Allow that for this site, or close the browser and open it again to be asked anew.");
    walk = { startMs: Date.now(), zeroMs: Date.now() - performance.now(), parts: [], rows: [], sizes: [], fix: null, locatedMs: -Infinity, partMs: null };
    walk.watch = navigator.geolocation.watchPosition(onPosition, (error) => (walk.denied = error.code === error.PERMISSION_DENIED), { enableHighAccuracy: true });
    walk.check = setTimeout(() => walk.partMs === null && stop("No motion comes from this device. Use a phone, and allow its browser the motion sensors."), SILENT_MS);
    const stopped = new Promise((resolve) => (walk.onStop = resolve));
    navigator.locks.request(RECORDING, () => stopped);
    addEventListener("devicemotion", onMotion);
    ui.stop.value = 0;
    dialog.showModal();
    show();
    keepAwake();
  }

  // The lock ends whenever the page is hidden.
  async function keepAwake() {
    const own = walk;
    own.lock = await navigator.wakeLock?.request("screen").catch(() => null);
    own.mayDim = !own.lock;
    if (own !== walk) own.lock?.release();
  }

  // The walk is moved to the equator as it is recorded, so that no real place is kept or sent.
  function onPosition({ coords: { latitude, longitude, speed, accuracy } }) {
    walk.origin ??= { latitude, longitude };
    const eastward = ((longitude - walk.origin.longitude + 540) % 360) - 180, scale = Math.cos((walk.origin.latitude * Math.PI) / 180);
    walk.fix = [speed ?? "", (latitude - walk.origin.latitude).toFixed(8), (1 + eastward * scale).toFixed(8), accuracy];
  }

  function onMotion({ accelerationIncludingGravity: felt, timeStamp }) {
    if (felt?.x == null) return;
    const axes = [felt.x, felt.y, felt.z];
    if (walk.fix && walk.fix[3] <= MAX_UNCERTAINTY_M) walk.locatedMs = timeStamp;
    walk.rows.push([(walk.zeroMs + timeStamp).toFixed(1), ...axes.map((each) => each.toFixed(3)), ...(walk.fix ?? ["", "", "", ""])]);
    walk.sizes.push(Math.hypot(...axes));
    walk.fix = null;
    walk.partMs ??= timeStamp;
    if (timeStamp - walk.partMs >= 1000) endSecond(timeStamp);
  }

  function endSecond(timeStamp) {
    const mean = walk.sizes.reduce((total, each) => total + each) / walk.sizes.length;
    const walked = Math.hypot(...walk.sizes.map((each) => each - mean)) / Math.sqrt(walk.sizes.length) > WALKING_MPS2;
    walk.isLocated = timeStamp - walk.locatedMs < MAX_FIX_AGE_MS;
    walk.wasPaused ||= timeStamp - walk.partMs > SILENT_MS;
    const part = { text: `${walk.rows.splice(0).join("\n")}\n`, walkedS: Number(walked), locatedS: Number(walked && walk.isLocated) };
    walkStore.add(walk.startMs, walk.parts.push(part), part).catch(() => {}); // without storage, it is still sent from memory
    Object.assign(walk, { sizes: [], partMs: timeStamp });
    show();
    if (walk.parts.length * 1000 >= LONGEST_MS) stop();
  }

  function show() {
    const totalS = Number(ui.progress.dataset.before) + sum(walk.parts, "walkedS");
    ui.elapsed.textContent = clock(walk.parts.length);
    ui.progress.value = totalS;
    ui.walked.textContent = totalS >= ui.progress.max ? "That is enough walking for a good model." : `About ${clock(totalS)} of 15 minutes of walking so far.`;
    const advice = [
      walk.denied ? "The browser may not use your location. Allow it, or walk a length that you know." : walk.isLocated ? "GPS is good. Put the phone where you carry it, and walk." : "Waiting for GPS. It needs open sky.",
      walk.mayDim && "This browser cannot keep the screen on, so switch the automatic lock off.",
      walk.wasPaused && "Recording pauses while this page is not on the screen.",
    ].filter(Boolean).join(" ");
    if (ui.advice.textContent !== advice) ui.advice.textContent = advice;
  }

  function stop(problem = "") {
    const { startMs, parts, watch, check, lock, onStop } = walk;
    onStop();
    removeEventListener("devicemotion", onMotion);
    navigator.geolocation.clearWatch(watch);
    clearTimeout(check);
    lock?.release();
    walk = null;
    dialog.close();
    say(problem);
    offer(parts.length ? { startMs, parts } : null);
  }

  // A walk with GPS goes at once. Any other may need its length first.
  function offer(found) {
    unsent = found;
    ui.unsent.hidden = !found;
    ui.start.hidden = Boolean(found);
    if (!found) return;
    ui.length.hidden = sum(found.parts, "locatedS") > MIN_LOCATED_SHARE * sum(found.parts, "walkedS");
    const lack = sum(found.parts, "walkedS") ? "had no usable GPS. It teaches the model only with its length, or if you wore your tag" : "shows no steps";
    ui.sending.textContent = `Your walk of ${clock(found.parts.length)} ${lack}.`;
    if (ui.length.hidden) send();
  }

  async function send() {
    clearTimeout(retry);
    if (!unsent || unsent.isSending) return;
    const own = Object.assign(unsent, { isSending: true }), body = new FormData(ui.unsent), { address, worker, token } = card.dataset;
    for (const [name, value] of Object.entries({ kind: "recordings", purpose: "walk", worker })) body.set(name, value);
    body.set("file", new Blob([HEADER, ...own.parts.map((part) => part.text)]), "Recorded in the browser.csv");
    ui.sending.textContent = "Sending your walk…";
    // The server may have the walk already, if only its answer was lost.
    const headers = { "X-CSRFToken": token, "Idempotency-Key": `${own.startMs} ${own.parts.length} ${body.get("length_m")}` };
    const response = await fetch(address, { method: "POST", body, headers }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    own.isSending = false;
    if (answer && response.ok) {
      await walkStore.remove(own.startMs).catch(() => {});
      location.assign(`${location.pathname}?added=${answer.id}`);
    } else if (response?.status === 400) ui.sending.textContent = answer.errors.map((each) => each.detail).join(" ");
    else if ([401, 403].includes(response?.status)) ui.sending.textContent = "Your walk is kept on this phone. Reload the page and log in, and it is sent.";
    else {
      ui.sending.textContent = "The server cannot be reached. Your walk is kept on this phone, and is sent once there is a connection.";
      retry = setTimeout(send, RETRY_MS);
    }
  }

  async function discard() {
    if (!confirm("Discard this walk?")) return;
    await walkStore.remove(unsent.startMs).catch(() => {});
    offer(await walkStore.oldest().catch(() => null));
  }

  if (!isSecureContext) return say("A browser gives a page the phone's sensors only over HTTPS. Ask an admin for Footwork's https address, or record with an app and upload that.");
  if (!window.DeviceMotionEvent) return say("This browser gives pages no motion sensor. Open this page on your phone.");
  ui.start.addEventListener("click", start);
  ui.discard.addEventListener("click", discard);
  // A tap in a pocket must not end the walk, so the slider has to pass through its middle.
  ui.stop.addEventListener("input", () => {
    if (!walk) return;
    if (ui.stop.value === ui.stop.max && walk.isSliding) return stop();
    walk.isSliding = ui.stop.value !== ui.stop.max;
    if (!walk.isSliding) ui.stop.value = 0;
  });
  ui.stop.addEventListener("pointerup", () => walk && Object.assign(walk, { isSliding: false }) && (ui.stop.value = 0));
  dialog.addEventListener("close", () => walk && stop());
  ui.unsent.addEventListener("submit", (event) => (event.preventDefault(), send()));
  addEventListener("online", () => retry && send());
  document.addEventListener("visibilitychange", () => walk && !document.hidden && keepAwake());
  navigator.locks.request(RECORDING, walkStore.oldest).catch(() => null).then((found) => ((ui.start.disabled = false), offer(found)));
})();
