using System;
using System.Linq;
using Kagami.Engine;
using Kagami.Tests.Ferries;

namespace Kagami.Tests.Engines
{
    internal static class ViewSpawnerTests
    {
        [Test]
        public static void AViewHearsItsObjectsLifeInOrder()
        {
            using FerryGame game = new FerryGame("sailor ").Join();
            NetworkIdentity sailor = game.Client.LocalPlayer!;
            Assert.Equal(null, game.ViewOf(game.Client.Objects<Ferry>().Single()), "the view of a type with no prefab");
            game.Client.Disconnect();
            Assert.Equal(
                "spawn, owned True, player True, player False, owned False, despawn Disconnected, destroyed",
                string.Join(", ", game.Events.Select(line => line.Substring("sailor  ".Length))));
            Assert.Equal(null, game.ViewOf(sailor));
        }

        [Test]
        public static void AViewThatTheEngineHasDestroyedHearsNoMore()
        {
            using FerryGame game = new FerryGame("sailor").Join();
            game.Sailor.Destroy();
            game.Events.Clear();
            Assert.Equal(null, game.ViewOf(game.Client.LocalPlayer));
            game.Client.Disconnect();
            Assert.Equal(0, game.Events.Count);
        }

        [Test]
        public static void ABehaviourThatThrowsStopsNothingElse()
        {
            using FerryGame game = new FerryGame("ferry") { Extra = new Faulty() }.Join();
            Assert.Throws<NotSupportedException>(game.Client.Disconnect);
            Assert.Equal("ferry spawn, ferry despawn Disconnected, ferry destroyed", string.Join(", ", game.Events));
        }

        [Test]
        public static void AMistakeInTheTableIsNamed()
        {
            using var game = new FerryGame("ferry");
            Assert.Contains("\"sailor\"", Assert.Throws<ArgumentException>(() => game.AddPrefab("Sailor", "prefab")).Message);
            Assert.Contains("two prefabs", Assert.Throws<ArgumentException>(() => game.AddPrefab("ferry", "prefab")).Message);
            Assert.Contains("no prefab", Assert.Throws<ArgumentException>(() => game.AddPrefab("sailor", null)).Message);
        }

        private sealed class Faulty : INetworkBehaviour
        {
            public void OnSpawn(NetworkIdentity identity) { }

            public void OnAuthority(bool owned) { }

            public void OnLocalPlayer(bool isLocalPlayer) { }

            public void OnDespawn(Departure why) => throw new NotSupportedException();
        }
    }
}
