using System;
using System.Linq;
using System.Reflection;
using Kagami.Unity;
using Potions;
using UnityEngine;

namespace Kagami.Tests.Engines
{
    /// <summary>Plays the game of docs/unity.md against its Go server. The engine is a stand-in, so this says nothing of Unity itself.</summary>
    internal static class UnitySampleTests
    {
        private const BindingFlags Hidden = BindingFlags.Instance | BindingFlags.NonPublic;

        [Test]
        public static void OnePlayerDrinksAndWalksAndTheOtherSeesIt()
        {
            using var server = new GoProgram("examples/potions", "-addr=127.0.0.1:0");
            string address = server.ReadLine().Split(' ').Last();
            NetworkManager walker = StartManager(address), watcher = StartManager(address);
            void Until(Func<bool> done, string what) => Assert.Eventually(() => Frame(walker) && Frame(watcher) && done(), what);
            Until(() => walker.Client.Objects<Player>().Count() + watcher.Client.Objects<Player>().Count() == 4, "both players");
            GameObject seen = watcher.Views.ViewOf(watcher.Client.Spawned(walker.Client.LocalPlayer!.NetId))!;
            Assert.True(Application.runInBackground);

            Debug.Lines.Clear();
            Input.Pressed.UnionWith(new[] { "Jump", "Horizontal" });
            Frame(walker);
            Input.Pressed.Clear();
            Until(() => Debug.Lines.Count >= 4 && Math.Abs(seen.transform.position.x - 5 * Time.deltaTime) < 0.02, "the drink and the step");
            Assert.Equal("Gulp! +25, Gulp! +25, Health: 65, Health: 65", string.Join(", ", Debug.Lines.OrderBy(line => line, StringComparer.Ordinal)));

            Call(walker, "OnDestroy");
            Until(() => seen == null, "the walker's GameObject to go");
            Call(watcher, "OnDestroy");
        }

        private static NetworkManager StartManager(string address)
        {
            var manager = (NetworkManager)new GameObject(typeof(PotionsManager)).Components.Single();
            var prefab = new GameObject(typeof(NetworkTransform), typeof(PlayerController));
            typeof(NetworkManager).GetField("networkAddress", Hidden).SetValue(manager, address);
            typeof(NetworkManager).GetField("spawnPrefabs", Hidden).SetValue(manager, new[] { new NetworkManager.SpawnPrefab { typeName = "player", prefab = prefab } });
            Call(manager, "Awake");
            Call(manager, "Start");
            return manager;
        }

        private static bool Frame(NetworkManager manager)
        {
            Call(manager, "Update");
            Component[] scripts = manager.Client.Objects<NetworkIdentity>().SelectMany(identity => manager.Views.ViewOf(identity)!.Components).ToArray();
            Array.ForEach(scripts, script => Call(script, "Update"));
            Array.ForEach(scripts, script => Call(script, "LateUpdate"));
            return true;
        }

        private static void Call(Component script, string message) => script.GetType().GetMethod(message, Hidden)?.Invoke(script, null);
    }
}
