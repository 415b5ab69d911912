using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Kagami.Tests
{
    internal static class CallbackTests
    {
        [Test]
        public static void AnExceptionStopsNoOtherCallback()
        {
            using Scripted s = new Scripted().Joined();
            var heard = new List<string>();
            s.Player.HP.Changed += (_, _) => throw new IOException("first");
            s.Player.HP.Changed += (old, now) => heard.Add($"{old} to {now}");
            s.Client.RegisterRpc<Hero, Say>((_, say) => heard.Add(say.Text));

            Assert.Equal("first", Assert.Throws<IOException>(() => s.Receive(Scripted.Wound)).Message);
            Assert.SequenceEqual(new[] { "100 to 93", "a" }, heard);
            Assert.Equal(2, Assert.Throws<AggregateException>(() => s.Receive(Scripted.Wound, Scripted.Wound)).InnerExceptions.Count);
            s.Receive();
            Assert.Equal(79, s.Player.HP.Value);
        }

        [Test]
        public static void AHandlersOwnCloseExceptionIsNoFaultOfTheServers()
        {
            using Scripted s = new Scripted().Joined();
            s.Client.RegisterRpc<Hero, Say>((_, _) => throw new ConnectionClosedException(new CloseError(CloseReason.Kicked)));
            Assert.Throws<ConnectionClosedException>(() => s.Receive(Scripted.Wound));
            Assert.True(s.Client.IsConnected);
        }

        [Test]
        public static void AnOwnersMoveLeavesLatestWhereTheServerHasIt()
        {
            using Scripted s = new Scripted().Joined();
            s.Receive(Scripted.Stranger);
            (Vec3 before, NetworkIdentity stranger) = (s.Player.Position, s.Client.Spawned(2)!);
            s.Player.Position += -(2 * new Vec3(2, 4, 6)) / 4;
            Assert.Equal(before - new Vec3(1, 2, 3), s.Player.Position);
            Assert.Equal(before, s.Player.Latest.Position);
            Assert.Equal(stranger.Position, stranger.Latest.Position);
        }

        [Test]
        public static void ACallbackCannotTick()
        {
            using Scripted s = new Scripted().Joined();
            s.Client.OnSpawn<Hero>(_ => s.Client.Tick());
            Assert.Contains("callbacks", Assert.Throws<InvalidOperationException>(() => s.Receive(Scripted.Stranger)).Message);
        }

        [Test]
        public static void ADisconnectFromACallbackFollowsTheRestOfTheFrame()
        {
            using Scripted s = new Scripted().Joined();
            var heard = new List<string>();
            s.Player.HP.Changed += (_, _) => s.Client.Disconnect();
            s.Client.RegisterRpc<Hero, Say>((_, say) => heard.Add(say.Text));
            s.Client.OnDespawn<Hero>((hero, why) => heard.Add($"{hero} {why} {hero.IsSpawned}"));
            s.Client.Disconnected += error => heard.Add(error.Reason.ToString());
            s.Receive(Scripted.Wound, Scripted.Wound);
            Assert.SequenceEqual(new[] { "a", "hero #1 Disconnected False", "Closed" }, heard);
        }

        [Test]
        public static void AFailedConnectMayBeTriedAgainFromItsEvent()
        {
            using var s = new Scripted();
            s.Client.ConnectFailed += _ => s.Client.Connect(s.Network.Dialer());
            s.Client.Connect(s.Network.Dialer());
            s.Network.Link.End(new CloseError(CloseReason.Full));
            s.Receive();
            Assert.True(s.Client.IsConnecting && s.Client.Error == null, "it connects again");
            s.Receive(Scripted.Welcome());
            Assert.True(s.Client.IsConnected);
        }

        [Test]
        public static void RemovedCallbacksHearNoMore()
        {
            using Scripted s = new Scripted().Joined();
            int heard = 0;
            void Hook(int old, int now) => heard++;
            s.Player.HP.Changed += Hook;
            s.Client.RegisterRpc<Hero, Say>((_, _) => heard++);
            s.Receive(Scripted.Wound);
            Assert.Equal(2, heard);

            IDisposable? second = null;
            s.Client.OnSpawn<IArmed>(_ => second!.Dispose());
            second = s.Client.OnSpawn<Hero>(_ => heard++);
            s.Player.HP.Changed -= Hook;
            s.Client.UnregisterHandler<Say>();
            s.Receive(Scripted.Wound, Scripted.Stranger);
            Assert.Equal(2, heard);
        }

        [Test]
        public static void TheRpcHandlerOfTheExactClassWins()
        {
            using Scripted s = new Scripted().Joined();
            var heard = new List<string>();
            s.Client.RegisterRpc<IDisposable, Say>((_, _) => heard.Add("unrelated"));
            s.Client.RegisterRpc<IArmed, Say>((_, _) => heard.Add("interface"));
            s.Client.RegisterRpc<NetworkIdentity, Say>((_, _) => heard.Add("base"));
            s.Receive(Scripted.Wound);
            s.Client.RegisterRpc<Hero, Say>((_, _) => heard.Add("class"));
            s.Receive(Scripted.Wound);
            Assert.SequenceEqual(new[] { "interface", "class" }, heard);
            Assert.Throws<InvalidOperationException>(() => s.Client.RegisterRpc<Hero, Say>((_, _) => { }));
        }

        [Test]
        public static void ALoopOverObjectsSkipsThoseThatDespawn()
        {
            using Scripted s = new Scripted().Joined();
            s.Receive(Scripted.Stranger);
            NetworkRef<Hero> stranger = s.Client.Objects<Hero>().Last();
            Assert.Equal(2UL, stranger.Get(s.Client)!.NetId);
            var seen = new List<ulong>();
            foreach (Hero hero in s.Client.Objects<Hero>())
            {
                seen.Add(hero.NetId);
                s.Receive("02 00 02 01 0a");
            }
            Assert.SequenceEqual(new[] { 1UL }, seen);
            Assert.True(stranger.Get(s.Client) == null, "the reference is empty");
        }
    }
}
