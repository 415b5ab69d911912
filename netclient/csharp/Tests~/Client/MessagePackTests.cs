using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Serialization;
using Kagami.Tests.Conformance;
using Kagami.Tests.Sample;
using Kagami.Wire;

namespace Kagami.Tests
{
    internal static class MessagePackTests
    {
        [Test]
        public static void ReadsAndWritesThePublicTestSuite()
        {
            Json suite = Json.Parse(Repository.Read("internal/pack/testdata/msgpack-test-suite/msgpack-test-suite.json"));
            int count = 0;
            foreach (Json test in suite.Members.Values.SelectMany(group => group.Items))
            {
                string[] encodings = test["msgpack"].Items.Select(hex => hex.AsString.Replace("-", "")).ToArray();
                count += encodings.Length;
                if (!test["ext"].IsNull)
                {
                    foreach (string hex in encodings)
                    {
                        Refuses(Codecs.Any, hex, "extension");
                    }
                }
                else if (!test["timestamp"].IsNull)
                {
                    CheckTime(test["timestamp"].Items, encodings);
                }
                else if (!test["bignum"].IsNull || (!test["number"].IsNull && !test["number"].Digits.Contains('.')))
                {
                    string digits = test["bignum"].IsNull ? test["number"].Digits : test["bignum"].AsString;
                    if (digits[0] == '-')
                    {
                        Check(Codecs.Int64, long.Parse(digits), encodings);
                    }
                    else
                    {
                        Check(Codecs.UInt64, ulong.Parse(digits), encodings);
                    }
                }
                else if (!test["binary"].IsNull)
                {
                    Check(Codecs.Any, FakeNetwork.Bytes(test["binary"].AsString.Replace("-", "")), encodings);
                }
                else if (!test["number"].IsNull)
                {
                    Check(Codecs.Float64, Notation.Double(test["number"]), encodings);
                }
                else
                {
                    Check(Codecs.Any, Untyped(test.Members.First(member => member.Key != "msgpack").Value), encodings);
                }
            }
            Assert.Equal(233, count, "the encodings");
        }

        [Test]
        public static void EveryShapeComesBack()
        {
            var sent = new Everything
            {
                Blob = new byte[70_000],
                Ranks = { "A", "" },
                When = new DateTimeOffset(1969, 7, 20, 20, 17, 40, 123, TimeSpan.FromHours(-5)),
                Extra = new Dictionary<object, object?> { [1] = new[] { 1.5f }, [DBNull.Value] = ulong.MaxValue },
                Owner = new NetworkRef<Sample.Hero>(7),
                Scores = Enumerable.Range(0, 70_000).ToDictionary(i => "k" + i, i => (float)i),
                Grid = { [new Cell { X = -1 }] = Enumerable.Repeat(true, 300).ToList() },
                Twice = 0,
            };
            sent.Corners[1] = new Vec3(1, 2, 3);
            string encoded = Encode(GameCodecs._Everything, sent);
            Everything back = GameCodecs._Everything.Decode(FakeNetwork.Bytes(encoded));
            Assert.Equal(encoded, Encode(GameCodecs._Everything, back));
            Assert.Equal(
                (sent.When, sent.Owner, 0u, sent.Corners[1], 69_999f), (back.When, back.Owner, back.Twice!.Value, back.Corners[1], back.Scores["k69999"]));
            Assert.Equal(300, back.Grid[new Cell { X = -1 }].Count);
            Assert.Equal<object?>(ulong.MaxValue, ((Dictionary<object, object?>)back.Extra!)[DBNull.Value]);
        }

        [Test]
        public static void KeysMatchExactlyBeforeTheyMatchInAnotherCase()
        {
            Assert.Equal(new Vec3(1, 2, 0), Codecs.Vec3.Decode(FakeNetwork.Bytes("83 a178 01 a159 02 a177 90")));
            Assert.Equal(1, Codecs.Vec3.Decode(FakeNetwork.Bytes("83 a178 c3 a158 01 a178 02")).X);
            Assert.Equal("a", GameCodecs._Item.Decode(FakeNetwork.Bytes("81 a5 5449544c45 a161")).Name); // the alias, as TITLE
            Refuses(Codecs.Vec3, "82 a158 01 a158 01", "repeats");
            Refuses(Codecs.Vec3, "82 a178 01 a178 01", "repeats");
        }

        [Test]
        public static void AnEmptyFieldIsLeftOutOnlyIfItsTagSaysSo() =>
            Assert.Equal("84a15800a15900a46e616d65a0a44e657874c0", Encode(GameCodecs._Item, new Item()));

        [Test]
        public static void WhatIsNotSetReachesATypeThatMarshalsItselfAsItsZero()
        {
            Assert.Equal("c0", Encode(Codecs.Bytes, Codecs.Bytes.Zero()));
            Assert.Equal("c0", Encode(Codecs.Text, Codecs.Text.Zero()));
        }

        [Test]
        public static void RefusesWhatGoRefuses()
        {
            Refuses(Codecs.UInt8, "cd012c", "300");
            Refuses(Codecs.UInt64, "ff", "-1");
            Refuses(Codecs.Int64, "cb43e0000000000000", "integer");
            Refuses(Codecs.Int32, "ca3fc00000", "integer");
            Refuses(Codecs.Float32, "cb7fe0000000000000", "float");
            Refuses(Codecs.Boolean, "01", "Boolean");
            Refuses(Codecs.FixedBytes(1), "c4020000", "array of 1");
            Refuses(Codecs.Any, "c1", "193");
            Refuses(Codecs.Any, "0101", "left over");
            Refuses(Codecs.Any, "ddffffffff", "ends too soon");
            Refuses(Codecs.Any, "82 01 c0 01 c0", "repeats");
            Refuses(Codecs.Any, "82 a161 c0 a161 c0", "repeats");
            Refuses(Codecs.Any, "82 a1ff c0 a1ff c0", "repeats");
            Refuses(Codecs.Dictionary(GameCodecs._Cell, Codecs.Any), "82 80 c0 80 c0", "repeats");
            Refuses(Codecs.Any, "81 90 c0", "key");
            Refuses(Codecs.Dictionary(Codecs.Float32, Codecs.Any), "81 ca7fc00000 c0", "key");
            Refuses(Codecs.Vec3, "81 a177 d7ff ffffffff00000000", "nanoseconds");
            Refuses(Codecs.List(Codecs.FixedBytes(1 << 20)), "dc0100" + string.Concat(Enumerable.Repeat("c0", 256)), "memory");

            string deepest = string.Concat(Enumerable.Repeat("91", 128)) + "c0";
            Assert.Equal(deepest, Encode(Codecs.Any, Codecs.Any.Decode(FakeNetwork.Bytes(deepest))));
            Refuses(Codecs.Any, "91" + deepest, "nested");
        }

        [Test]
        public static void KeysThatOnlyGoCanTellApartMerge()
        {
            Assert.Equal(1, Codecs.Dictionary(Codecs.String, Codecs.Int32).Decode(FakeNetwork.Bytes("82 a1fe 01 a1ff 02")).Count);
            Assert.Equal(
                1, Codecs.Dictionary(Codecs.Time, Codecs.Int32).Decode(FakeNetwork.Bytes("82 d7ff0000000400000001 01 d7ff0000000800000001 02")).Count);
        }

        [Test]
        public static void RefusesToWriteWhatGoWouldNotRead()
        {
            var cycle = new Item();
            cycle.Next = cycle;
            Assert.Contains("itself", Assert.Throws<ArgumentException>(() => Encode(GameCodecs._Item, cycle)).Message);
            Assert.Contains("Guid", Assert.Throws<ArgumentException>(() => Encode(Codecs.Any, Guid.Empty)).Message);
            Assert.Throws<ArgumentException>(() => Encode(Codecs.FixedBytes(1), new byte[2]));
            Assert.Throws<ArgumentException>(() => Encode(Codecs.Any, new Dictionary<object, object?> { [1] = null, [1L] = null }));
        }

        private static string Encode<T>(Codec<T> codec, T value)
        {
            var output = new WireWriter();
            codec.Write(new MessagePackWriter(output), value);
            return FakeNetwork.Hex(output.Written);
        }

        private static void Refuses<T>(Codec<T> codec, string hex, string cause)
        {
            CloseError error = Assert.Throws<ConnectionClosedException>(() => codec.Decode(FakeNetwork.Bytes(hex)), hex).Error;
            Assert.Equal(CloseReason.Protocol, error.Reason);
            Assert.Contains(cause, error.Text);
        }

        private static void Check<T>(Codec<T> codec, T value, string[] encodings)
        {
            Assert.True(encodings.Contains(Encode(codec, value)), $"{value} is written as one of its encodings");
            foreach (string hex in encodings)
            {
                Assert.True(codec.Same(value, codec.Decode(FakeNetwork.Bytes(hex))), $"{hex} is read as {value}");
            }
        }

        private static void CheckTime(IReadOnlyList<Json> parts, string[] encodings)
        {
            (long seconds, long nanoseconds) = (Notation.Long(parts[0]), Notation.Long(parts[1]));
            bool inRange = seconds >= DateTimeOffset.MinValue.ToUnixTimeSeconds();
            DateTimeOffset time = inRange
                ? DateTimeOffset.FromUnixTimeSeconds(seconds).AddTicks(nanoseconds / 100)
                : DateTimeOffset.MinValue;
            foreach (string hex in encodings)
            {
                Assert.Equal(time, Codecs.Time.Decode(FakeNetwork.Bytes(hex)));
            }

            if (inRange && nanoseconds % 100 == 0)
            {
                Check(Codecs.Time, time, encodings);
            }
        }

        private static object? Untyped(Json json) => json.Kind switch
        {
            JsonKind.Number => Notation.Long(json),
            JsonKind.Array => json.Items.Select(Untyped).ToList(),
            JsonKind.Object => json.Members.ToDictionary(member => member.Key, member => Untyped(member.Value)),
            _ => Notation.Parse(typeof(object), json),
        };
    }
}
