using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace Kagami.Tests.Engines
{
    internal static class PackageTests
    {
        private static readonly string Root = Repository.PathOf("netclient/csharp");

        /// <summary>Unity ignores a file that has none in a package from git, which it cannot write to.</summary>
        [Test]
        public static void EverythingThatUnityImportsHasAMetaFile()
        {
            string[] imported = Imported(Root).ToArray();
            string[] assets = imported.Where(path => !path.EndsWith(".meta", StringComparison.Ordinal)).ToArray();
            string[] wanted = Array.ConvertAll(assets, path => path + ".meta");
            Assert.Equal("", string.Join(" ", wanted.Except(imported)), "the missing files, which `bash .ci/csharp format` writes");
            Assert.Equal("", string.Join(" ", imported.Except(assets).Except(wanted)), "the files that describe nothing");

            var guids = new HashSet<string>();
            foreach (string asset in assets)
            {
                string meta = File.ReadAllText(asset + ".meta");
                Match guid = Regex.Match(meta, @"\AfileFormatVersion: 2\r?\nguid: ([0-9a-f]{32})\b");
                Assert.True(guid.Success && guids.Add(guid.Groups[1].Value), $"{asset} has a GUID of its own");
                Assert.Equal(Directory.Exists(asset), meta.Contains("folderAsset: yes", StringComparison.Ordinal), $"whether {asset} is a folder");
            }
        }

        /// <summary>Unity reads no project file.</summary>
        [Test]
        public static void EveryScriptIsInAnAssemblyAndEnablesNullable()
        {
            string[] assemblies = Imported(Root).Where(path => Path.GetExtension(path) == ".asmdef").ToArray();
            foreach (string script in Imported(Root).Where(path => Path.GetExtension(path) == ".cs"))
            {
                Assert.True(assemblies.Any(assembly => script.StartsWith(Path.GetDirectoryName(assembly) + Path.DirectorySeparatorChar, StringComparison.Ordinal)), $"{script} is under an .asmdef");
                Assert.True(File.ReadLines(script).Contains("#nullable enable"), $"{script} enables nullable annotations");
            }
            Json[] definitions = Array.ConvertAll(assemblies, path => Json.Parse(File.ReadAllText(path)));
            string[] names = Array.ConvertAll(definitions, definition => definition["name"].AsString);
            Assert.True(definitions.All(definition => definition["references"].IsNull || definition["references"].Items.All(name => names.Contains(name.AsString))), "each reference exists");
        }

        [Test]
        public static void TheManifestNamesWhatIsThere()
        {
            Json manifest = Json.Parse(File.ReadAllText(Path.Combine(Root, "package.json")));
            Assert.True(Regex.IsMatch(manifest["name"].AsString + " " + manifest["version"].AsString, @"^com(\.[a-z0-9_-]+){2,} \d+\.\d+\.\d+$"));
            Assert.True(manifest["samples"].Items.All(sample => Directory.Exists(Path.Combine(Root, sample["path"].AsString))), "each sample exists");
        }

        [Test]
        public static void TheManualsCodeComesFromCompiledFiles()
        {
            static string Unindent(string code) => "\n" + Regex.Replace(code.Trim(), @"\s*\n\s*", "\n") + "\n";
            string[] sources = Directory.GetDirectories(Root)
                .Where(folder => !Path.GetFileName(folder).StartsWith('.'))
                .SelectMany(folder => Directory.GetFiles(folder, "*.cs", SearchOption.AllDirectories))
                .Select(path => Unindent(File.ReadAllText(path)))
                .ToArray();
            int blocks = 0;
            foreach (string page in Directory.GetFiles(Repository.PathOf("docs"), "*.md").Append(Repository.PathOf("README.md")))
            {
                foreach (Match block in Regex.Matches(File.ReadAllText(page), "```(?:csharp|cs|c#)\r?\n(.*?)```", RegexOptions.Singleline))
                {
                    string code = Unindent(block.Groups[1].Value);
                    Assert.True(sources.Any(source => source.Contains(code, StringComparison.Ordinal)), $"this block of {page} is an excerpt of a C# file:{code}");
                    blocks++;
                }
            }
            Assert.True(blocks > 0, "the manual has C# in it");
        }

        private static IEnumerable<string> Imported(string folder) => Directory.GetFileSystemEntries(folder)
            .Where(path => !Path.GetFileName(path).StartsWith('.') && !path.EndsWith('~'))
            .SelectMany(path => Directory.Exists(path) ? Imported(path).Prepend(path) : new[] { path });
    }
}
