// Keys, mouse and the panels. The Go client (../browser) calls the methods of `page`, and gives
// it `join` and `frame`. Whatever a player typed goes into the document as text, never as HTML.
"use strict";

const $ = id => document.getElementById(id);
const keys = new Set();
const mouse = { x: 0, y: 0, down: false, clicked: false };
let me; // the local player's sprite, while there is one

function element(tag, className, ...children) {
  const e = Object.assign(document.createElement(tag), { className });
  e.append(...children);
  return e;
}

function setText(id, text) {
  if ($(id).textContent !== String(text)) $(id).textContent = text;
}

function aim() {
  const at = toScreen(me);
  return Math.atan2(mouse.y - at.y, mouse.x - at.x);
}

// flash shows an item in the corner for a while, where it does not crowd out the chat.
function flash(item) {
  $("feed").append(item);
  if ($("feed").children.length > 4) $("feed").firstChild.remove();
  item.animate({ opacity: [1, 1, 1, 1, 0] }, 5000).onfinish = () => item.remove();
}

function showDoor(open) {
  $("door").hidden = !open;
  $("line").disabled = open;
  if (open) {
    $("name").focus();
    $("name").select();
  }
}

var page = {
  server: new URL("play", location).href,
  outbox: [],
  burst,
  healthChanged,

  ready(given) {
    setField(given);
    $("name").maxLength = field.MaxName;
    $("line").maxLength = field.MaxChat;
    setText("goal", `first to ${field.CrownsToWin}`);
    page.left("");
    requestAnimationFrame(function next() {
      page.frame();
      requestAnimationFrame(next);
    });
  },

  left(why) {
    me = undefined;
    for (const id of ["respawn", "ping", "held"]) setText(id, "");
    $("seen").replaceChildren();
    setText("notice", why);
    $("join").disabled = false;
    showDoor(true);
    draw([]);
  },

  input() {
    const held = (...codes) => Number(codes.some(code => keys.has(code)));
    const fire = mouse.down || mouse.clicked || keys.has("Space");
    mouse.clicked = false;
    return {
      x: held("KeyD", "ArrowRight") - held("KeyA", "ArrowLeft"),
      y: held("KeyS", "ArrowDown") - held("KeyW", "ArrowUp"),
      aim: aim(),
      fire,
    };
  },

  show({ Me, Ping, Sprites }) {
    if (!me) showDoor(false);
    me = Sprites.find(s => s.ID === Me);
    me.Yaw = aim(); // without waiting for the server
    draw(Sprites, me);

    for (const base of Sprites.filter(s => s.Kind === "base")) setText("score" + base.Team, base.Score);
    setText("ping", `${Ping} ms`);
    setText("held", `this client holds ${Sprites.length} objects`);
    setText("me", me.Name);
    setText("vitals", (me.Rapid ? `${me.Rapid} rapid shots · ` : "") + `${me.Health} health`);
    setText("respawn", me.Respawn ? `Back in ${me.Respawn}` : "");
    $("me").className = "team" + me.Team;
    $("bar").style.width = `${100 * me.Health / field.MaxHealth}%`;

    const others = Sprites.filter(s => s.Kind === "player" && s !== me).sort((a, b) => a.Team - b.Team);
    const list = others.map(p => element("li", "team" + p.Team, p.Name));
    const shown = $("seen").children;
    if (list.length !== shown.length || list.some((item, i) => !item.isEqualNode(shown[i]))) $("seen").replaceChildren(...list);
  },

  hear({ Name, Team, Text, Headline }) {
    const chat = $("chat"), team = "team" + Team;
    if (!Name && Team && !Headline) return flash(element("li", team, Text));
    const atEnd = chat.scrollHeight - chat.scrollTop - chat.clientHeight < 10;
    chat.append(Name ? element("li", "", element("bdi", team, Name), " ", Text) : element("li", "news " + team, Text));
    if (chat.children.length > 100) chat.firstChild.remove();
    if (atEnd) chat.scrollTop = chat.scrollHeight;
    if (Headline) {
      Object.assign($("headline"), { textContent: Text, className: team }).animate({ opacity: [0, 1, 1, 1, 1, 1, 0] }, 3000);
    }
  },
};

$("door").onsubmit = event => {
  event.preventDefault();
  $("join").disabled = true;
  setText("notice", "Joining…");
  page.join($("name").value);
};

$("talk").onsubmit = event => {
  event.preventDefault();
  if ($("line").value.trim()) page.outbox.push($("line").value);
  $("line").value = "";
  $("line").blur();
};

onkeydown = event => {
  if (event.code === "Escape") $("line").blur();
  if (!me || event.target === $("line") || event.ctrlKey || event.metaKey) return;
  if (event.key === "Enter" && event.target !== $("inspector")) {
    event.preventDefault();
    keys.clear();
    $("line").focus();
  } else {
    keys.add(event.code);
  }
};
onkeyup = event => keys.delete(event.code);
onpointermove = event => Object.assign(mouse, { x: event.clientX, y: event.clientY });
$("field").onpointerdown = event => { mouse.down = mouse.clicked = event.button === 0; };
onpointerup = onpointercancel = () => { mouse.down = false; };
onblur = () => { keys.clear(); mouse.down = false; };

(async () => {
  const wasm = await fetch("client/arena.wasm"); // answers once the server has built it
  if (!wasm.ok) throw new Error(await wasm.text());
  await import("./client/wasm_exec.js");
  const go = new Go();
  await go.run((await WebAssembly.instantiateStreaming(wasm, go.importObject)).instance);
  throw new Error("The client has stopped. Reload the page.");
})().catch(error => {
  setText("notice", error.message);
  $("join").disabled = true;
  showDoor(true);
});
