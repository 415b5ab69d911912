using System;
using System.Collections.Generic;
using System.Linq;

namespace Kagami.Tests.Conformance
{
    /// <summary>Replays the recordings with payloads damaged at random. The client may close, but must not throw or hang.</summary>
    internal static class Damage
    {
        /// <summary>How long a round plays on after its damage, since a timeline or a fade may show it late.</summary>
        private const int StepsAfter = 40;

        public static void Folder(string folder, int rounds)
        {
            var endings = new SortedDictionary<string, int>();
            foreach ((string name, Json recording) in Replay.Recordings(folder))
            {
                IReadOnlyList<Json> steps = recording["steps"].Items;
                var payloads = (
                    from step in Enumerable.Range(0, steps.Count)
                    from action in steps[step]["do"].Items
                    where action.Items[0].AsString == "receive"
                    select (Step: step, Hex: action.Items[3])).ToList();
                Dictionary<Json, byte[]> bytes =
                    payloads.ToDictionary(payload => payload.Hex, payload => FakeNetwork.Bytes(payload.Hex.AsString));
                payloads.RemoveAll(payload => bytes[payload.Hex].Length < 2); // most frames are empty
                for (int seed = 0; seed < rounds && payloads.Count > 0; seed++)
                {
                    var random = new Random(seed);
                    (int at, Json victim) = payloads[random.Next(payloads.Count)];
                    byte[] damaged = Damaged(bytes[victim], bytes[payloads[random.Next(payloads.Count)].Hex], random);
                    var replay =
                        new Replay(recording["config"], timeline: seed % 2 == 0) { Payload = hex => hex == victim ? damaged : bytes[hex] };
                    try
                    {
                        string ending = Play(replay, steps, at);
                        endings[ending] = endings.GetValueOrDefault(ending) + 1;
                    }
                    catch (Exception fault)
                    {
                        throw new AssertionException(
                            $"{name}, seed {seed}, step {at}: {victim.AsString} became {FakeNetwork.Hex(damaged)}: {fault}");
                    }
                }
            }
            Console.WriteLine(string.Join(", ", endings.Select(ending => $"{ending.Key} {ending.Value}")));
            Assert.True(endings.ContainsKey(nameof(CloseReason.Protocol))
                && endings.ContainsKey("open"), "some damage is noticed, and some is not");
        }

        private static string Play(Replay replay, IReadOnlyList<Json> steps, int damagedStep)
        {
            NetworkClient client = replay.Driver.Client;
            var spawned = new HashSet<NetworkIdentity>();
            client.OnSpawn<NetworkIdentity>(o => Assert.True(spawned.Add(o), "an object spawns once"));
            client.OnDespawn<NetworkIdentity>((o, _) => Assert.True(spawned.Remove(o), "only what has spawned despawns"));
            for (int i = 0; i < Math.Min(steps.Count, damagedStep + StepsAfter); i++)
            {
                replay.Play(steps[i], look: false);
                foreach (NetworkIdentity o in i >= damagedStep ? client.Objects<NetworkIdentity>() : default)
                {
                    Assert.True(
                        double.IsFinite(o.Interpolated.Position.Length + o.Interpolated.Rotation.W + o.Position.Length), "a pose is finite");
                }
            }
            replay.Driver.Do(Json.Parse("[\"look\"]").Items);
            string ending = client.Error?.Reason.ToString() ?? "open";
            client.Disconnect();
            Assert.Equal(0, spawned.Count, "the objects that have not despawned");
            return ending;
        }

        private static byte[] Damaged(byte[] payload, byte[] other, Random random)
        {
            var bytes = payload.ToList();
            for (int faults = 1 + (random.Next(4) / 3); faults > 0 && bytes.Count > 0; faults--)
            {
                int at = random.Next(bytes.Count);
                switch (random.Next(10))
                {
                    case 0:
                        bytes.RemoveRange(at, bytes.Count - at);
                        break;
                    case 1:
                        bytes.RemoveAt(at);
                        break;
                    case 2:
                        bytes.InsertRange(at, Enumerable.Repeat((byte)0xff, random.Next(1, 10)));
                        break;
                    case 3:
                        bytes = other.ToList();
                        break;
                    case 4 or 5:
                        bytes[at] = (byte)random.Next(8);
                        break;
                    case 6:
                        bytes[at] = (byte)random.Next(256);
                        break;
                    default:
                        bytes[at] ^= (byte)(1 << random.Next(8));
                        break;
                }
            }
            return bytes.ToArray();
        }
    }
}
