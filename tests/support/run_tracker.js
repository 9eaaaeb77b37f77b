// Tracks Streamlit's script runs from the top-level protobuf fields of its WebSocket messages.
(() => {
  const RERUN_SCRIPT = 11, NEW_SESSION = 4, SCRIPT_FINISHED = 6, FINISHED_EARLY_FOR_RERUN = 2;
  const LENGTH_DELIMITED = 2;
  const PENDING_ELEMENTS = '[data-stale=true], [data-testid=stSkeleton]';
  let state = 'requested';

  // Returns the value of each varint field, and the length of each other field, by field number.
  function parseFields(data) {
    const bytes = ArrayBuffer.isView(data) ? data : new Uint8Array(data), fields = new Map();
    let offset = 0;
    function readVarint() {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        const byte = bytes[offset++];
        value += (byte & 127) * scale;
        if (!(byte & 128)) return value;
      }
    }
    while (offset < bytes.length) {
      const tag = readVarint(), value = readVarint();
      fields.set(tag >> 3, value);
      if ((tag & 7) === LENGTH_DELIMITED) offset += value;
    }
    return fields;
  }

  window.runTracker = {
    runCount: 0,
    isIdle(minRunCount) {
      return state === 'finished' && this.runCount >= minRunCount
        && document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]') !== null
        && document.querySelector(PENDING_ELEMENTS) === null;
    },
  };

  window.WebSocket = class extends WebSocket {
    constructor(...parameters) {
      super(...parameters);
      this.addEventListener('message', event => {
        const fields = parseFields(event.data);
        if (fields.has(NEW_SESSION)) state = 'running';
        if (state === 'running' && fields.has(SCRIPT_FINISHED) && fields.get(SCRIPT_FINISHED) !== FINISHED_EARLY_FOR_RERUN) {
          state = 'finished';
          runTracker.runCount++;
        }
      });
    }

    send(data) {
      if (parseFields(data).has(RERUN_SCRIPT)) state = 'requested';
      super.send(data);
    }
  };
})();
