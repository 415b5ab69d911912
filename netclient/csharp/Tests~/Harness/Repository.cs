using System;
using System.IO;

namespace Kagami.Tests
{
    /// <summary>The checkout that the tests were built in.</summary>
    internal static class Repository
    {
        public static string Root { get; } = FindRoot();

        public static string PathOf(string relative) => Path.Combine(Root, relative);

        public static string Read(string relative) => File.ReadAllText(PathOf(relative));

        private static string FindRoot()
        {
            var folder = new DirectoryInfo(AppContext.BaseDirectory);
            while (!File.Exists(Path.Combine(folder.FullName, "go.mod")))
            {
                folder = folder.Parent ?? throw new FileNotFoundException("no go.mod above the tests");
            }
            return folder.FullName;
        }
    }
}
