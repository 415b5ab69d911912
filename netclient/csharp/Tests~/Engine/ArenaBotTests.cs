using System;
using System.Diagnostics;
using System.Linq;
using System.Text.RegularExpressions;

namespace Kagami.Tests.Engines
{
    internal static class ArenaBotTests
    {
        [Test(Seconds = 300, DotNetOnly = true)]
        public static void TheBotJoinsTheArenaAndBringsTheCrownHome()
        {
            using var arena = new GoProgram("examples/arena", "-addr=127.0.0.1:0", "-bots=0", "-duration=2m");
            Match page;
            while (!(page = Regex.Match(arena.ReadLine(), @"Play at +(\S+)")).Success) { }

            using Process bot = StartBot($"{page.Groups[1].Value} Zoë");
            try
            {
                Assert.Contains("Playing as Zoë", ReadUntil(bot, "Playing"));
                ReadUntil(bot, "Zoë: Hello from C#!");
                Assert.Contains("Zoë", ReadUntil(bot, "the crown home"));
            }
            finally
            {
                bot.Kill();
            }

            using Process mistaken = StartBot("tcp://127.0.0.1:1");
            Assert.Contains("usage:", mistaken.StandardError.ReadToEnd());
        }

        private static Process StartBot(string arguments) => Process.Start(
            new ProcessStartInfo("dotnet", $"\"{Repository.PathOf("netclient/csharp/.build/bin/ArenaBot/release/ArenaBot.dll")}\" {arguments}")
            {
                RedirectStandardOutput = true,
                RedirectStandardError = true,
            });

        private static string ReadUntil(Process bot, string part) => Enumerable.Range(0, 100)
            .Select(_ => bot.StandardOutput.ReadLine() ?? throw new AssertionException($"the bot ended before <{part}>: {bot.StandardError.ReadToEnd()}"))
            .Select(line => line.StartsWith("Mispredicted", StringComparison.Ordinal) ? throw new AssertionException(line) : line)
            .First(line => line.Contains(part, StringComparison.Ordinal));
    }
}
