# Godot 3: poses a Skeleton from a VMC stream, and prints its joints at the end of each tick.
# godot3-server -s receiver.gd --bones=Hips:-1,Spine:0,...
extends SceneTree

var udp = PacketPeerUDP.new()
var skeleton = Skeleton.new()
var heard_at = 0


func _init():
	for argument in OS.get_cmdline_args():
		if argument.begins_with("--bones="):
			for entry in argument.trim_prefix("--bones=").split(","):
				skeleton.add_bone(entry.split(":")[0])
				skeleton.set_bone_parent(skeleton.get_bone_count() - 1, int(entry.split(":")[1]))
	root.add_child(skeleton)
	if udp.listen(int(OS.get_environment("VMC_PORT")), "127.0.0.1", 1 << 22) != OK:
		quit(1)
	printerr("listening")


func _idle(_delta):
	while udp.get_available_packet_count() > 0:
		var stream = StreamPeerBuffer.new()
		stream.big_endian = true
		stream.data_array = udp.get_packet()
		stream.seek(16)
		while stream.get_position() < stream.get_size():
			var end = stream.get_32() + stream.get_position()
			read_message(stream)
			stream.seek(end)
		heard_at = OS.get_ticks_msec()
	if OS.get_ticks_msec() - heard_at > (1500 if heard_at else 120000):
		quit()


func read_text(stream):
	var text = PoolByteArray()
	var byte = stream.get_u8()
	while byte:
		text.append(byte)
		byte = stream.get_u8()
	stream.seek((stream.get_position() + 3) / 4 * 4)
	return text.get_string_from_utf8()


func read_message(stream):
	var address = read_text(stream)
	read_text(stream)
	if address == "/VMC/Ext/Bone/Pos":
		var bone = skeleton.find_bone(read_text(stream))
		var v = []
		for _i in range(7):
			v.append(stream.get_float())
		# Unity's axes are Godot's mirrored in X.
		var rotation = Quat(v[3], -v[4], -v[5], v[6]).normalized()
		skeleton.set_bone_pose(bone, Transform(Basis(rotation), Vector3(-v[0], v[1], v[2])))
	elif address == "/VMC/Ext/T":
		var joints = []
		for bone in range(skeleton.get_bone_count()):
			var at = skeleton.get_bone_global_pose(bone).origin
			joints.append([at.x, at.y, at.z])
		print("tick ", JSON.print([stream.get_float(), joints]))
