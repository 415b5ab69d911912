using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;

namespace Kagami.Tests
{
    /// <summary>A running Go program of this repository, spoken to in lines. It should exit when its input ends.</summary>
    internal sealed class GoProgram : IDisposable
    {
        private static readonly HashSet<string> Built = new HashSet<string>();
        private readonly Process process;

        /// <param name="package">Its folder, from the repository's root.</param>
        public GoProgram(string package, params string[] arguments) => process = Start(Build(package), arguments);

        public string ReadLine() => process.StandardOutput.ReadLine() ?? throw new EndOfStreamException("the Go program has ended");

        public void WriteLine(string line)
        {
            process.StandardInput.WriteLine(line);
            process.StandardInput.Flush();
        }

        public void EndInput() => process.StandardInput.Close();

        public void Dispose()
        {
            EndInput();
            if (!process.WaitForExit(1000))
            {
                process.Kill();
            }
            process.Dispose();
        }

        // Each runtime has its own copy, so that both can test at once.
        private static string Build(string package)
        {
            string program = Repository.PathOf($"netclient/csharp/.build/go/{(Runner.OnMono ? "mono" : "dotnet")}/{package.Replace('/', '-')}.exe");
            lock (Built)
            {
                if (!Built.Contains(package))
                {
                    using Process build = Start("go", "build", "-buildvcs=false", "-o", program, "./" + package);
                    build.WaitForExit();
                    Assert.Equal(0, build.ExitCode, "the status of go build");
                    Built.Add(package);
                }
            }
            return program;
        }

        // Mono ignores ArgumentList.
        private static Process Start(string program, params string[] arguments) =>
            Process.Start(new ProcessStartInfo(program, string.Join(" ", arguments.Select(argument => $"\"{argument}\"")))
            {
                WorkingDirectory = Repository.Root,
                UseShellExecute = false,
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
            });
    }
}
