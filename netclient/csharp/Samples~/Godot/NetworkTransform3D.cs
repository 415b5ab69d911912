#nullable enable
using Godot;
using Kagami;
using Kagami.Engine;

namespace KagamiGodot
{
    /// <summary>For a scene whose root is a Node3D.</summary>
    [GlobalClass]
    public partial class NetworkTransform3D : NetworkTransform
    {
        protected override Axes CreateAxes() => Axes.Godot3D;

        protected override (Vec3 Position, Quat Rotation) ReadPose()
        {
            Node3D root = GetParent<Node3D>();
            var (p, q) = (root.Position, root.Quaternion);
            return (new Vec3(p.X, p.Y, p.Z), new Quat(q.X, q.Y, q.Z, q.W));
        }

        protected override void WritePose(Vec3 position, Quat rotation)
        {
            Node3D root = GetParent<Node3D>();
            root.Position = new Vector3((float)position.X, (float)position.Y, (float)position.Z);
            root.Quaternion = new Quaternion((float)rotation.X, (float)rotation.Y, (float)rotation.Z, (float)rotation.W);
        }
    }
}
