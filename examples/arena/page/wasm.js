try {
  const wasm = await fetch("client/arena.wasm"); // answers once the server has built it
  if (!wasm.ok) throw new Error(await wasm.text());
  await import("./client/wasm_exec.js");
  const go = new Go();
  await go.run((await WebAssembly.instantiateStreaming(wasm, go.importObject)).instance);
} catch (error) {
  document.getElementById("status").textContent = error.message;
}
