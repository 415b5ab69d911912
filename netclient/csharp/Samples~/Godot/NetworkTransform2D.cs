#nullable enable
using System;
using Godot;
using Kagami;
using Kagami.Engine;

namespace KagamiGodot
{
    /// <summary>For a scene whose root is a Node2D, and a server whose ground is the plane XY.</summary>
    [GlobalClass]
    public partial class NetworkTransform2D : NetworkTransform
    {
        private double depth; // a Node2D has no Z, so the object keeps its own

        [Export] public double PixelsPerUnit { get; set; } = 100;

        protected override Axes CreateAxes() => Axes.Godot2D(PixelsPerUnit);

        protected override (Vec3 Position, Quat Rotation) ReadPose()
        {
            Node2D root = GetParent<Node2D>();
            double half = root.Rotation / 2.0;
            return (new Vec3(root.Position.X, root.Position.Y, depth), new Quat(0, 0, Math.Sin(half), Math.Cos(half)));
        }

        protected override void WritePose(Vec3 position, Quat rotation)
        {
            Node2D root = GetParent<Node2D>();
            root.Position = new Vector2((float)position.X, (float)position.Y);
            root.Rotation = (float)(2 * Math.Atan2(rotation.Z, rotation.W));
            depth = position.Z;
        }
    }
}
