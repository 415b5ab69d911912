using System;
using System.Collections.Generic;
using Kagami.Serialization;
using Kagami.Wire;

namespace Kagami.Tests
{
    internal interface IArmed
    {
    }

    /// <summary>The hero of the session in docs/wire.md.</summary>
    internal sealed class Hero : NetworkIdentity, IArmed
    {
        public Hero()
        {
            HP = new(this, "HP", Codecs.Int32);
            Aim = new(this, "Aim", Codecs.Float32, SyncOptions.OwnerWrites);
            Bag = new(this, "Bag", Codecs.String);
            Route = new(this, "Route", Codecs.List(Codecs.Int32), SyncOptions.OwnerWrites);
        }

        public SyncVar<int> HP { get; }

        public SyncVar<float> Aim { get; }

        public SyncList<string> Bag { get; }

        /// <summary>In place of that session's Keys.</summary>
        public SyncVar<List<int>> Route { get; }
    }

    internal struct Say : INetworkMessage
    {
        public string Text;
    }

    internal struct Unheard : INetworkMessage
    {
    }

    /// <summary>A client of a server whose bytes a test writes.</summary>
    internal sealed class Scripted : IDisposable
    {
        /// <summary>Hero 1 is born with HP 100, and is the client's player.</summary>
        public const string Join = "03 01 00  03 0b 00 02 01 05 11 c8 01 8f 03 c8 01  04 02 01 03  07 01 01";

        /// <summary>Hero 2 is born.</summary>
        public const string Stranger = "02 00  03 07 01 02 01 01 40 80 02";

        /// <summary>Hero 1 loses 7 HP, and gets an RPC that says "a".</summary>
        public const string Wound = "02 01  06 00 04 0d 00  08 05 01 01 02 a1 61";

        public Scripted(ClientConfig? config = null)
        {
            Schema schema = new Schema()
                .AddType("hero", () => new Hero(), ownerMoves: true)
                .AddMessage("say", Codecs.Converted<Say, string>(Codecs.String, text => new Say { Text = text }, say => say.Text))
                .AddMessage("unheard", new StructCodec<Unheard>(() => default));
            Client = new NetworkClient(schema, Network.Drives(config ?? new ClientConfig()));
            Network.Sent = (_, _, payload) => Sent.Add(FakeNetwork.Hex(payload));
        }

        public FakeNetwork Network { get; } = new();

        public NetworkClient Client { get; }

        public List<string> Sent { get; } = new();

        public Hero Player => (Hero)Client.LocalPlayer!;

        /// <summary>It takes inputs of up to 256 bytes.</summary>
        public static string Welcome()
        {
            var w = new WireWriter().Raw(FakeNetwork.Bytes("01 01 01 1e 00")).Float64(0.01).Uvarint(256).Uvarint(0).Text("");
            w.Uvarint(1).Text("hero").Byte(4).Uvarint(4);
            w.Text("HP").Raw(FakeNetwork.Bytes("04 00 00 00")).Text("Aim").Raw(FakeNetwork.Bytes("0b 00 00 04"));
            w.Text("Bag").Raw(FakeNetwork.Bytes("11 00 0f 01")).Text("Route").Raw(FakeNetwork.Bytes("10 00 00 04"));
            return FakeNetwork.Hex(w.Uvarint(1).Text("say").Written);
        }

        public Scripted Joined()
        {
            Client.Connect(Network.Dialer());
            Receive(Welcome(), Join);
            Sent.Clear();
            return this;
        }

        /// <summary>Lets a tick's time pass, delivers some payloads, and ticks the client.</summary>
        public void Receive(params string[] payloads)
        {
            Network.Now += Nanoseconds.Second / 25;
            foreach (string hex in payloads)
            {
                Network.Link.Deliver(FakeNetwork.Bytes(hex));
            }

            Client.Tick();
        }

        public void Dispose() => Client.Dispose();
    }
}
