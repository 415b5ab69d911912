// Writes the published package to dist: the declarations, and one module with a source map.
// A game's bundler shortens variables, but it cannot know which properties are internal. So that is done here.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { minify } from "terser";

/** Types that the package does not export, and whose properties others name: the runtime, and the lobby. */
const ALSO_PUBLIC = ["Platform", "Seat"];

/** @param {string} path */
const codeOf = (path) => readFileSync(path, "utf8").replace(/\/\*.*?\*\/|^\s*\/\/[^\n]*/gms, "");

/** @param {string} code */
const wordsOf = (code) => code.match(/\w+/g) ?? [];

/** Returns the words in the declarations of the exports, and of each type that those lead to. */
function publicWords() {
  const declarations = readdirSync("dist", { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".d.ts"))
    .flatMap((path) => codeOf(`dist/${path}`).split(/\n(?=\w)/));
  const roots = [...wordsOf(codeOf("src/index.ts").replace(/".*"/g, "")), ...ALSO_PUBLIC];
  const words = new Set(roots);
  for (const word of words) {
    // Any other word in lower case is a property or a parameter, even if a function has that name too.
    if (!/^[A-Z]/.test(word) && !roots.includes(word)) continue;
    const declared = declarations.filter(
      (text) => text.match(/(?:class|interface|type|const|function) (\w+)/)?.[1] === word,
    );
    for (const next of declared.flatMap(wordsOf)) words.add(next);
  }
  return words;
}

process.chdir(import.meta.dirname);
rmSync("dist", { recursive: true, force: true });
const tsc = ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json", "--emitDeclarationOnly", "--listFiles"];
const compiled = execFileSync(process.execPath, tsc, { encoding: "utf8" }).trim().split(/\r?\n/);

// A property keeps its name if that is public, or the language's, or a dependency's, or is ever written as a string.
const kept = new Set([
  ...publicWords(),
  ...compiled.flatMap((path) =>
    path.endsWith(".d.ts") ? wordsOf(codeOf(path)) : (codeOf(path).match(/(?<=")\w+(?=")/g) ?? []),
  ),
]);

const { outputFiles } = await build({
  entryPoints: ["src/index.ts"],
  outfile: "dist/index.js",
  write: false,
  bundle: true,
  packages: "external",
  format: "esm",
  target: "es2022",
  sourcemap: "inline",
  minifySyntax: true,
  mangleProps: /./,
  reserveProps: new RegExp(`^(${[...kept].join("|")})$`),
  tsconfigRaw: { compilerOptions: { useDefineForClassFields: false } },
});

// Functions keep their names and their bodies, so that a stack trace reads well even without the map.
const { code, map } = await minify(outputFiles[0].text, {
  module: true,
  mangle: false,
  compress: { passes: 2, reduce_funcs: false },
  format: { beautify: true, indent_level: 2, preserve_annotations: true },
  sourceMap: { content: "inline", includeSources: true, url: "index.js.map" },
});
writeFileSync("dist/index.js", String(code));
writeFileSync("dist/index.js.map", String(map));
