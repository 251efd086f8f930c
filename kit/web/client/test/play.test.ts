// Go's TestPlay runs these, and is their server.
import "./play/drawing.js";
import "./play/events.js";
import "./play/prediction.js";
import "./play/sessions.js";
